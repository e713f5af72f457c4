#include "app/compare/compare.h"

#include "app/compare/distribution.h"
#include "app/compare/payoff.h"
#include "app/compare/planned_work.h"
#include "app/compare/remarks.h"
#include "app/compare/roofs.h"
#include "app/compare/rounds.h"
#include "app/compare/train_all.h"
#include "engine/distributed/launcher/launch_command.h"
#include "engine/distributed/launcher/ranks_program.h"
#include "engine/graph/tile_figures.h"
#include "engine/kernels/interface/gpu.h"
#include "engine/runtime/cost.h"
#include "profiling/gpu_models.h"
#include "profiling/search_metrics.h"
#include "profiling/stream_metrics.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

namespace gnnscope {
namespace {

// Where each stage ends on the progress bar.
constexpr double loadedShare = 0.1;
constexpr double preparedShare = 0.35;
constexpr double timedShare = 0.8;
constexpr double profiledShare = 0.88;

class ComparisonJob {
public:
    ComparisonJob(Workbench& workbench, const Request& request, const Listener& listener)
        : m_workbench(workbench), m_request(request), m_listener(listener), m_choices(request.variants)
    {
    }

    Comparison outline()
    {
        load();
        return assemble();
    }

    Comparison run(const Studied& studied)
    {
        load();
        m_outline.trials = studied.trials;
        m_outline.ablation = studied.ablation;
        std::optional<Comparison> measured;
        try {
            prepare();
            timeRounds();
            profileOperators();
            simulateCaches();
            Comparison& comparison = measured.emplace(assemble());
            judgeReordering(comparison.runs);
            countPlannedWork(comparison);
            distribute(comparison);
            if (m_request.workload.epochs > 0) {
                trainAll(m_workbench, m_request, m_listener, comparison);
            }
            return comparison;
        } catch (const Cancelled&) {
            Comparison finished = measured ? *measured : assemble();
            if (!finished.hasFinishedWork()) {
                throw;
            }
            markCutShort(finished);
            return finished;
        }
    }

private:
    void report(std::string stage, double from, double to, double done, double left = 0) const
    {
        m_workbench.cancellation().throwIfRequested();
        m_listener.onProgress(
            {.stage = std::move(stage), .share = std::lerp(from, to, std::min(done, 1.0)), .secondsLeft = left});
    }

    std::vector<Variant> parseVariants() const
    {
        std::vector<Variant> variants;
        for (const VariantChoice& choice : m_choices) {
            findInstructionSet(variants.emplace_back(choice.text).tuning().instructionSet);
            requireDevice(variants.back());
        }
        return variants;
    }

    const Problem& problemOf(const Variant& variant) const { return m_workbench.modelOf(variant).problem(); }

    void countPlannedWork(Comparison& comparison) const
    {
        std::vector<Variant> left;
        std::ranges::transform(parseVariants(), std::back_inserter(left),
                               [](const Variant& variant) { return variant.withLabel(""); });
        while (!left.empty()) {
            const ModelChange change = left.front().modelChange();
            const auto ofModel = std::ranges::stable_partition(
                left, [&](const Variant& variant) { return variant.modelChange() != change; });
            std::ranges::move(plannedWorkAround(problemOf(ofModel.front()), ofModel, m_workbench.cancellation()),
                              std::back_inserter(comparison.plannedWork));
            left.erase(ofModel.begin(), ofModel.end());
        }
    }

    void describeOtherModel(Run& run) const
    {
        const LoadedModel& loaded = m_workbench.modelOf(Variant(run.variant));
        if (&loaded == &m_workbench.model()) {
            return;
        }
        const Model& model = loaded.problem().model;
        run.otherModel = {model.name, loaded.file().text, model.settings, loaded.moduleLines()};
        std::ranges::copy_if(loaded.notes(), std::back_inserter(run.notes), [this](const std::string& note) {
            return std::ranges::count(m_outline.notes, note) == 0;
        });
        if (!m_request.workload.weightsFile.empty()) {
            run.notes.emplace_back(
                "It has seeded weights, since the loaded ones are those of the workload's own model.");
        }
    }

    void load()
    {
        requireSensible(m_request);
        parseTask(m_request.workload.task);
        parseVariants();
        m_workbench.load(m_request, m_listener.onProgress);
        m_outline = describeWorkload(m_workbench, m_request);
        if (m_choices.empty()) {
            m_choices = defaultVariants(m_workbench, m_outline.notes);
        }
        const std::vector<Variant> variants = parseVariants();
        std::ranges::for_each(variants, [this](const Variant& variant) { variant.requireFits(m_outline.kind()); });
        if (m_request.whatIf.parts > 0 && !isOneOf(m_outline.kind(), "infer train")) {
            throw InputError("--parts is for a static model on the whole graph: --task infer or train");
        }
        if (std::ranges::any_of(variants, [](const Variant& variant) { return variant.backend().onGpu; })) {
            m_outline.machine.gpu = gpuModule().gpu->facts().name;
        }
        std::ranges::copy(remarksOn(m_request, m_workbench.problem(), variants), std::back_inserter(m_outline.notes));
        m_outline.roofs = storedRoofs(m_outline.workload.threads, !m_outline.machine.gpu.empty());
        requireRanks(variants);
        m_workbench.keepOnly(variants, {m_request.pythons, m_request.launch});
        if (!m_workbench.holdsContestants()) {
            requireRoomForOne(variants);
        }
    }

    /// Before anything is prepared, since it may have to install MPI.
    void requireRanks(const std::vector<Variant>& variants) const
    {
        for (const Variant& variant : variants | std::views::filter(hasRanks)) {
            requireFitForRanks(problemOf(variant), variant);
            report("Setting up MPI", loadedShare, loadedShare, 0);
            requireMpi(m_workbench.cancellation());
        }
    }

    /// One that does not fit beside others fails alone, and says why.
    void requireRoomForOne(const std::vector<Variant>& variants) const
    {
        const auto bytes = [&](const Variant& variant) { return estimatedBytes(problemOf(variant), variant); };
        const Variant& smallest = *std::ranges::min_element(variants, {}, bytes);
        requireMemory(std::format("{} on {}", smallest.text(), m_outline.graph.title), bytes(smallest),
                      memoryRemedy(problemOf(smallest), smallest));
    }

    void prepare()
    {
        for (std::size_t index = 0; index < m_choices.size(); ++index) {
            const auto begin = [&](std::string_view stage) {
                report(std::format("{} {}", stage, m_choices[index].text), loadedShare, preparedShare,
                       static_cast<double>(index) / static_cast<double>(m_choices.size()));
            };
            begin("Preparing");
            Contestant& contestant = m_workbench.contestant(index, begin);
            m_contestants.push_back(&contestant);
            if (contestant.record().failure.empty()) {
                m_running.push_back(&contestant);
            }
            m_listener.onPartial(assemble());
        }
    }

    /// Leaves out those that fail on the way.
    void forEachRunning(const std::function<void(Contestant&)>& call)
    {
        for (Contestant* contestant : std::vector(m_running)) {
            if (!contestant->attempt([&] { call(*contestant); })) {
                std::erase(m_running, contestant);
            }
        }
    }

    void timeRounds()
    {
        std::ranges::for_each(m_running, &Contestant::forgetPasses);
        m_timed = m_running;
        std::vector<std::function<double()>> samplers;
        samplers.reserve(m_timed.size());
        for (Contestant* contestant : m_timed) {
            samplers.emplace_back([this, contestant] {
                std::optional<double> sample;
                if (!contestant->attempt([&] { sample = contestant->sample(); })) {
                    std::erase(m_running, contestant);
                }
                // Nothing shows the samples of one that has failed. The stopping rule needs a number all the same.
                return sample.value_or(1);
            });
        }
        m_rounds = Rounds(samplers, m_request.workload.seed);
        const Stopwatch elapsed;
        Stopwatch sinceNews;
        report("Timing", preparedShare, timedShare, 0);
        while (!m_running.empty()) {
            m_rounds.runOne();
            const double timeShare = elapsed.milliseconds() / 1e3 / m_request.timeLimitSeconds;
            if (const auto reason = m_rounds.reasonToStop(m_request.rounds, timeShare >= 1)) {
                m_outline.stopReason = *reason;
                break;
            }
            if (sinceNews.milliseconds() >= newsEveryMs) {
                const double rounds = m_rounds.count();
                const double done = m_request.rounds > 0 ? rounds / m_request.rounds
                                                         : std::min(timeShare, rounds / fewestSamplesForInterval);
                report(std::format("Timing, round {}", m_rounds.count() + 1), preparedShare, timedShare, done,
                       secondsLeft(elapsed, done));
                m_listener.onPartial(assemble());
                sinceNews = {};
            }
        }
    }

    void profileOperators()
    {
        constexpr int mostPasses = 15;
        const double enoughMs = m_request.timeLimitSeconds * 1e3 / 4;
        report("Timing each operator", timedShare, profiledShare, 0);

        const int fewestPasses = std::min(3, m_rounds.count());
        const Stopwatch elapsed;
        for (int pass = 0; pass < fewestPasses || (pass < mostPasses && elapsed.milliseconds() < enoughMs); ++pass) {
            forEachRunning([&](Contestant& contestant) {
                // The warm-up's spans do for one whose passes take seconds.
                if (contestant.passMs() < enoughMs) {
                    contestant.recordSpans();
                }
            });
        }
        forEachRunning(&Contestant::recordResources);
        forEachRunning(&Contestant::readCounters);
        if (!m_request.workload.weightsFile.empty() && isOneOf(m_outline.kind(), "infer train minibatch")) {
            for (std::size_t index = 0; index < m_choices.size(); ++index) {
                const bool hasThem = &problemOf(Variant(m_choices[index].text)) == &m_workbench.problem();
                Contestant& contestant = *m_contestants[index];
                if (hasThem && !contestant.attempt([&] { contestant.scoreLoadedWeights(); })) {
                    std::erase(m_running, &contestant);
                }
            }
        }
        m_listener.onPartial(assemble());
    }

    void simulateCaches()
    {
        std::set<std::string> samplers;
        for (std::size_t index = 0; index < m_running.size(); ++index) {
            report("Simulating caches", profiledShare, 1,
                   static_cast<double>(index) / static_cast<double>(m_running.size()));
            m_running[index]->simulateCaches(m_outline.simulatedCaches);
            if (samplers.insert(m_running[index]->record().sampler).second) {
                m_running[index]->replayFeatureCaches();
            }
        }
    }

    /// A run on ranks goes by its own cut and link, and any other by the what-if's.
    void distribute(Comparison& comparison) const
    {
        const WhatIf& whatIf = m_request.whatIf;
        if (whatIf.parts > 0) {
            report("Partitioning", profiledShare, 1, 1);
            comparison.partitionings = m_workbench.partitionings(whatIf.parts);
        }
        for (Run& run : comparison.runs) {
            if (!run.succeeded() || (whatIf.parts == 0 && !run.partitioning)) {
                continue;
            }
            const Problem& problem = problemOf(Variant(run.variant));
            const Partitioning cut = run.partitioning ? *run.partitioning
                                                      : *std::ranges::find(comparison.partitionings, whatIf.partition,
                                                                           &Partitioning::method);
            noteDistribution(
                problem, whatIf, cut,
                problem.batching ? std::vector<Partitioning>() : m_workbench.scaledPartitionings(cut.method), run);
        }
    }

    /// All that is known so far. Variants that are not prepared yet have an empty run.
    Comparison assemble() const
    {
        Comparison comparison = m_outline;
        comparison.rounds = m_rounds.count();
        for (std::size_t index = 0; index < m_choices.size(); ++index) {
            Run& run =
                comparison.runs.emplace_back(index < m_contestants.size() ? m_contestants[index]->record() : Run());
            run.variant = m_choices[index].text;
            run.slot = m_choices[index].slot;
            run.clonedFrom = m_choices[index].clonedFrom;
            describeOtherModel(run);
            if (run.check && isOneOf(comparison.kind(), "infer train")) {
                run.metrics.set(metric::featureDensity, m_workbench.problem().featureDensity);
            }
            dealToMultiprocessors(std::ranges::find(gpuModels, m_request.whatIf.gpu, &GpuModel::name)->multiprocessors,
                                  run);
            if (m_rounds.count() > 0 && run.failure.empty()) {
                const auto timed = std::ranges::find(m_timed, m_contestants[index]) - m_timed.begin();
                addSamples(m_rounds.samples(timed), comparison.runs.front(), run);
            }
        }
        return comparison;
    }

    static void addSamples(const std::vector<double>& samples, const Run& baseline, Run& run)
    {
        run.samplesMs = samples;
        run.metrics.set(metric::medianTime, median(samples));
        if (const std::optional<double> flops = run.metrics.value(metric::flops)) {
            run.metrics.set(metric::arithmeticRate, *flops / median(samples) / 1e6);
        }
        for (const auto& [counted, rate] : {std::pair(&metric::passEvents, &metric::eventRate),
                                            std::pair(&metric::traversedEdges, &metric::traversalRate)}) {
            if (const std::optional<double> count = run.metrics.value(*counted)) {
                run.metrics.set(*rate, *count / median(samples) * 1e3);
            }
        }
        if (samples.size() > 1) {
            run.metrics.set(metric::noise, relativeSpread(samples));
        }
        if (run.succeeded() && baseline.succeeded()) {
            run.speedup = pairedSpeedup(baseline.samplesMs, samples);
            if (&run != &baseline) {
                noteBreakEven(baseline, run);
            }
        }
    }

    Workbench& m_workbench;
    const Request& m_request;
    const Listener& m_listener;
    std::vector<VariantChoice> m_choices;
    Comparison m_outline; ///< without runs
    std::vector<Contestant*> m_contestants;
    std::vector<Contestant*> m_running; ///< those that did not fail
    std::vector<Contestant*> m_timed;   ///< those that began the rounds
    Rounds m_rounds{{}, 0};
};

} // namespace

Comparison outlineOf(Workbench& workbench, const Request& request, const Listener& listener)
{
    return ComparisonJob(workbench, request, listener).outline();
}

Comparison compare(Workbench& workbench, const Request& request, const Listener& listener, const Studied& studied)
{
    return ComparisonJob(workbench, request, listener).run(studied);
}

} // namespace gnnscope
