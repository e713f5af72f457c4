#include "app/findings/findings.h"

#include "app/findings/rules.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Less would be lost in the error of the estimates.
constexpr double leastGain = 1.07;

/// Such as `cpu-plain` with everything on, and `cpu`.
bool runsAlike(const Variant& one, const Variant& other, std::string_view kind)
{
    const auto placeOf = [](const Backend& backend) {
        return std::tuple(backend.implementation, backend.onGpu, backend.onBoth);
    };
    return placeOf(one.backend()) == placeOf(other.backend()) && one.modelChange() == other.modelChange() &&
           std::ranges::all_of(allOptimizations(), [&](const Optimization& each) {
               return !each.whyNotFor(kind).empty() || one.value(each) == other.value(each);
           });
}

} // namespace

std::optional<Speedup> measuredGain(const Comparison& comparison, const Run& run, const Advice& advice)
{
    const auto tried = std::ranges::find_if(comparison.runs, [&](const Run& other) {
        const std::optional<Variant> variant = variantOf(other);
        return variant && other.succeeded() && !other.isPinned() &&
               runsAlike(*variant, Variant(advice.variant), comparison.kind());
    });
    if (tried == comparison.runs.end() || run.samplesMs.empty() || tried->samplesMs.size() != run.samplesMs.size()) {
        return std::nullopt;
    }
    const auto samplesOf = [&](const Run& each) {
        const double spread =
            advice.withPreparation ? each.metrics.value(metric::prepareTime).value_or(0) / usualReuses : 0;
        std::vector<double> samples = each.samplesMs;
        std::ranges::for_each(samples, [&](double& sample) { sample += spread; });
        return samples;
    };
    return pairedSpeedup(samplesOf(run), samplesOf(*tried));
}

std::span<const Rule> allRules()
{
    static constexpr auto all = std::to_array<Rule>({{"bandwidth-bound", rule::bandwidthBound},
                                                     {"latency-bound", rule::latencyBound},
                                                     {"compute-bound", rule::computeBound},
                                                     {"thread-imbalance", rule::threadImbalance},
                                                     {"page-faults", rule::pageFaults},
                                                     {"edge-temporaries", rule::edgeTemporaries},
                                                     {"work-on-edges", rule::workOnEdges},
                                                     {"node-temporaries", rule::nodeTemporaries},
                                                     {"stored-activations", rule::storedActivations},
                                                     {"overhead", rule::overhead},
                                                     {"tiny-relations", rule::tinyRelations},
                                                     {"sampling-bound", rule::samplingBound},
                                                     {"cold-feature-cache", rule::coldFeatureCache},
                                                     {"transfer-bound", rule::transferBound},
                                                     {"gpu-idle", rule::gpuIdle},
                                                     {"poor-cut", rule::poorCut, true},
                                                     {"straggler", rule::straggler, true},
                                                     {"exposed-wait", rule::exposedWait, true},
                                                     {"sparse-tiles", rule::sparseTiles},
                                                     {"temporal-redundancy", rule::temporalRedundancy},
                                                     {"wrong-direction", rule::wrongDirection},
                                                     {"unpaid-preparation", rule::unpaidPreparation},
                                                     {"edge-list", rule::edgeList},
                                                     {"repeated-normalization", rule::repeatedNormalization},
                                                     {"scattered-neighbours", rule::scatteredNeighbours},
                                                     {"eager-edge-operators", rule::eagerEdgeOperators},
                                                     {"full-precision", rule::fullPrecision},
                                                     {"loader-bound", rule::loaderBound},
                                                     {"unfused-optimizer", rule::unfusedOptimizer},
                                                     {"host-waits", rule::hostWaits},
                                                     {"embedding-tables", rule::embeddingTables},
                                                     {"dropout-masks", rule::dropoutMasks},
                                                     {"dense-products", rule::denseProducts},
                                                     {"elementwise-passes", rule::elementwisePasses},
                                                     {"noisy-machine", rule::noisyMachine}});
    return all;
}

std::vector<Finding> findingsOf(const Comparison& comparison)
{
    std::vector<Finding> findings;
    for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
        const Run& run = comparison.runs[index];
        const Subject subject(comparison, run);
        for (const Rule& rule :
             run.succeeded() && !run.isPinned() && subject.totalMs > 0 ? allRules() : std::span<const Rule>()) {
            if (rule.ofRanks == run.ranks.empty()) {
                continue;
            }
            if (std::optional<Advice> advice = rule.consider(subject);
                advice && (!advice->gain || advice->gain->likely >= leastGain)) {
                advice->variant = subject.onSameModel(advice->variant);
                findings.push_back({*advice, rule.name, index,
                                    advice->variant.empty() ? std::nullopt : measuredGain(comparison, run, *advice)});
            }
        }
    }
    std::ranges::stable_sort(findings, std::greater(),
                             [](const Finding& finding) { return finding.gain.value_or(Gain()).likely; });
    return findings;
}

} // namespace gnnscope
