// What a PyG script can change without gnnscope. Each remedy is a variant, and scriptLines() has its lines.
#include "app/findings/rules.h"

namespace gnnscope {
namespace {

/// The variant with that switch, if this is a run of PyG on the CPU that lacks it.
std::string pygWith(const Subject& subject, std::string_view name, std::string_view value = "on")
{
    const bool inPyg = subject.variant && subject.variant->backend().implementation == Implementation::Pyg;
    return inPyg && !subject.run.onGpu && subject.setting(name) == switchedOff ? subject.with(name, value) : "";
}

bool hasEdgeRows(const Subject& subject)
{
    return std::ranges::any_of(subject.run.operators, &OperatorRecord::hasEdgeRows);
}

/// Generated code does it once, but a module's layers do it in every pass.
bool normalizesInEachPass(const Subject& subject)
{
    const std::string& translation = subject.modelSource();
    return !pygWith(subject, "cache-norm").empty() && subject.onWholeGraph() &&
           translation.find("edge_norm") != std::string::npos &&
           translation.find("# The module caches") == std::string::npos;
}

double shareOf(const Subject& subject, OperatorGroup group)
{
    return subject.sum(group) / subject.totalMs;
}

} // namespace

std::optional<Advice> rule::edgeList(const Subject& subject)
{
    const std::string sparse = pygWith(subject, "csr");
    const double share = shareOf(subject, OperatorGroup::Aggregate);
    if (sparse.empty() || !subject.onWholeGraph() || hasEdgeRows(subject) || share < 0.25 ||
        subject.setting("autocast") != switchedOff) {
        return std::nullopt;
    }
    // Given a matrix, PyG's layers merge repeated edges, and add a self loop to one that is there.
    const GraphSummary& graph = subject.comparison.graph;
    const bool ofModule = !subject.comparison.whyNot.contains("cache-norm");
    if (ofModule && (graph.selfLoops > 0 || graph.distinctEdges < graph.edges) &&
        subject.modelSource().find("self_loops") != std::string::npos) {
        return std::nullopt;
    }
    // Normalizing a sparse matrix anew would take longer than the matrix saves.
    const bool alsoCaches = normalizesInEachPass(subject);
    return Advice{.sentence = "With an edge list, PyG stores a message for each edge before it adds them up.",
                  .evidence = std::format("The layers that aggregate take {} of the time.", formatShare(share)),
                  .tab = "Compare",
                  .operatorName = subject.slowest(OperatorGroup::Aggregate),
                  .remedy = std::string("Give PyG's layers a sparse adjacency matrix") +
                            (alsoCaches ? ", and cache its normalization" : ""),
                  .variant = alsoCaches ? Variant(sparse + ",cache-norm").text() : sparse,
                  .gain = amdahl(share, {3, 1.3, 8})};
}

std::optional<Advice> rule::repeatedNormalization(const Subject& subject)
{
    if (!normalizesInEachPass(subject)) {
        return std::nullopt;
    }
    return Advice{.sentence = "The layers add self loops and normalize the graph again in every pass.",
                  .evidence = "The graph stays the same, and the module's translation has edge_norm.",
                  .tab = "Model",
                  .remedy = "Set cached=True",
                  .variant = subject.with("cache-norm")};
}

std::optional<Advice> rule::scatteredNeighbours(const Subject& subject)
{
    const GraphSummary& graph = subject.comparison.graph;
    const std::vector<CacheLevel>& caches = subject.comparison.machine.caches;
    const std::string ordered = pygWith(subject, "reorder", "rcm");
    const double span = subject.value(metric::edgeSpan);
    const double spannedBytes = span * graph.inputWidth * sizeof(float);
    if (ordered.empty() || !subject.onWholeGraph() || caches.size() < 2 || graph.cohesion < 0.3 ||
        spannedBytes < static_cast<double>(caches[1].bytes)) {
        return std::nullopt;
    }
    // With an edge list, most of the traffic is of messages, which no order changes.
    const Gain ofAggregation = subject.setting("csr") == switchedOff ? Gain{1.15, 1, 1.5} : Gain{1.4, 1, 2.2};
    return Advice{.sentence = "The graph has communities, but neighbours' feature vectors lie far apart in memory.",
                  .evidence =
                      std::format("The ids of an edge's nodes lie {} apart on average, which is {} of features.",
                                  subject.run.metrics.text(metric::edgeSpan), formatBytes(spannedBytes)),
                  .tab = "Graph",
                  .remedy = "Renumber the nodes once",
                  .variant = ordered,
                  .gain = amdahl(shareOf(subject, OperatorGroup::Aggregate), ofAggregation)};
}

std::optional<Advice> rule::eagerEdgeOperators(const Subject& subject)
{
    const std::string compiled = pygWith(subject, "compile");
    const double share = subject.sum([&](const OperatorRecord& op) {
        return touchesEdgeRows(subject.run, op) ? Subject::timeOf(op) : 0;
    }) / subject.totalMs;
    if (compiled.empty() || !subject.onWholeGraph() || share < 0.25) {
        return std::nullopt;
    }
    return Advice{.sentence = "PyTorch runs the operators on edges one at a time.",
                  .evidence = std::format("They take {} of the time.", formatShare(share)),
                  .tab = "Compare",
                  .remedy = "Let torch.compile fuse them. It can also be slower, above all in training, so measure it",
                  .variant = compiled};
}

std::optional<Advice> rule::fullPrecision(const Subject& subject)
{
    const std::string mixed = pygWith(subject, "autocast");
    const double share = shareOf(subject, OperatorGroup::Transform) +
                         subject.sum(OperatorGroup::Aggregate, [&](const OperatorRecord& op) {
                             return touchesEdgeRows(subject.run, op) ? Subject::timeOf(op) : 0;
                         }) / subject.totalMs;
    // PyTorch has no sparse product in bfloat16 on the CPU.
    if (mixed.empty() || subject.setting("csr") != switchedOff || share < 0.4) {
        return std::nullopt;
    }
    return Advice{.sentence = "Matrix multiplications and messages are in float32.",
                  .evidence = std::format("They take {} of the time.", formatShare(share)),
                  .tab = "Compare",
                  .remedy = "Use autocast, which changes results, and pays on a processor with bfloat16 instructions",
                  .variant = mixed};
}

} // namespace gnnscope
