#include "app/compare/contestant.h"

#include "app/compare/cache_pass.h"
#include "app/compare/gpu_pass.h"
#include "app/compare/results.h"
#include "app/compare/span_summary.h"
#include "engine/runtime/cost.h"
#include "profiling/counters.h"
#include "profiling/stream_metrics.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <set>

namespace gnnscope {
namespace {

/// Below this, the caches that the variant before left cold would be a visible part of the time.
constexpr double shortPassMs = 100;
constexpr double shortestSampleMs = 5;

/// The pass of median time, or the mean of the two in the middle, so that its stages still add up.
PassResult medianPass(std::vector<PassResult> passes)
{
    std::ranges::sort(passes, {}, &PassResult::milliseconds);
    PassResult middle = passes[(passes.size() - 1) / 2];
    const PassResult& other = passes[passes.size() / 2];
    middle.milliseconds = std::midpoint(middle.milliseconds, other.milliseconds);
    for (const auto stage : {&Stages::sampleMs, &Stages::gatherMs, &Stages::transferMs, &Stages::computeMs}) {
        middle.stages.*stage = std::midpoint(middle.stages.*stage, other.stages.*stage);
    }
    return middle;
}

} // namespace

Contestant::Contestant(const Problem& problem, const Variant& variant, const OtherPrograms& others, Checker& checker,
                       const Cancellation& cancellation, const OnStage& onStage)
    : m_problem(problem), m_variant(variant), m_cancellation(cancellation)
{
    m_record.onGpu = onGpu();
    const double needed = estimatedBytes(problem, variant);
    if (const auto available = static_cast<double>(availableMemoryBytes()); needed > available) {
        m_record.failure = std::format("It would need an estimated {} of memory, and {} is free. {}.",
                                       formatBytes(needed), formatBytes(available), memoryRemedy(problem, variant));
        return;
    }
    attempt([&] {
        prepare(others);
        onStage("Checking");
        check(checker, others);
        onStage("Warming up");
        warmUp();
    });
}

bool Contestant::attempt(const std::function<void()>& calls)
{
    try {
        if (m_record.failure.empty()) {
            calls();
        }
    } catch (const Cancelled&) {
        throw;
    } catch (const InputError&) {
        throw;
    } catch (const std::exception& error) {
        m_program.reset();
        m_record = {.failure = std::string(split(error.what(), '\n').front())};
    }
    return m_record.failure.empty();
}

void Contestant::prepare(const OtherPrograms& others)
{
    // A back end's first preparation also pages its code in, which is no cost of this variant.
    static std::set<std::pair<Implementation, bool>> met;
    constexpr EdgeIndex mostEdgesToRepeat = 2'000'000;
    if (runsInThisProcess(m_variant) &&
        met.emplace(m_variant.backend().implementation, m_variant.backend().onGpu).second &&
        m_problem.dataset->graph.edgeCount() <= mostEdgesToRepeat) {
        prepareProgram(m_problem, Variant(m_variant.backend().name));
    }
    Prepared prepared = prepareVariant(m_problem, m_variant, others, m_cancellation);
    m_program = std::move(prepared.program);
    m_program->describe(m_record, m_cancellation);
    m_record.metrics.set(metric::prepareTime, prepared.milliseconds);
}

void Contestant::check(Checker& checker, const OtherPrograms& others)
{
    const Evidence evidence = m_program->gatherEvidence(m_cancellation);
    m_record.check = checker.check(evidence);
    if (m_problem.task == Task::Train && !m_problem.batching && !m_problem.stream && std::isfinite(evidence.loss)) {
        m_record.metrics.set(metric::firstLoss, evidence.loss);
    }
    if (m_variant.changesResults()) {
        noteChangeOfResult(outputOf(*m_program),
                           outputOf(*prepareVariant(m_problem, m_variant.exact(), others, m_cancellation).program),
                           m_record);
        m_record.metrics.setUnavailable(metric::resultAccuracy,
                                        "The weights are untrained. Train to the end, or load weights.");
    }
}

FloatTable Contestant::outputOf(Program& program) const
{
    program.rewind();
    return {outputWidthOf(m_problem), program.predict(m_cancellation)};
}

void Contestant::warmUp()
{
    // The check kept every value, which no real pass does.
    m_program->trimMemory();
    const PassResult first = runPass();
    const double firstMs = first.milliseconds;
    if (!std::isfinite(first.loss) && m_record.succeeded()) {
        m_record.divergence = "Training diverged within the timed epoch: its loss is no longer finite. A lower "
                              "--learning-rate may help.";
    }
    m_record.metrics.set(metric::warmUpTime, firstMs);
    recordSpans();
    // A framework's recorded pass is slowed by the recording, or is not made at all, and a search's has one source.
    const double parts = static_cast<double>(std::max<std::size_t>(1, m_problem.sources.size()));
    double timeMs =
        m_variant.backend().isFramework() ? timePass() : static_cast<double>(endOfPass(m_spanPasses.back())) / 1e6;
    timeMs = parts > 1 ? firstMs : timeMs;
    if (timeMs * parts < shortPassMs) {
        timeMs = median({timePass(), timePass(), timePass()});
    }
    m_passMs = timeMs * parts;
    m_record.passesPerSample = passesToFill(shortestSampleMs, m_passMs);
    m_record.metrics.set(metric::medianTime, timeMs);
    m_record.metrics.set(metric::peakMemory, static_cast<double>(m_program->peakBytes()));
    m_program->describeLastPass(m_record, m_cancellation);
}

PassResult Contestant::runPass()
{
    return m_program->runPass({.cancellation = &m_cancellation});
}

void Contestant::forgetPasses()
{
    m_samples.clear();
    m_spanPasses.clear();
}

double Contestant::sample()
{
    m_program->rewind();
    if (m_passMs < shortPassMs) {
        timePass();
    }
    std::vector<PassResult> passes(m_record.passesPerSample);
    std::ranges::generate(passes, [this] { return runPass(); });
    m_samples.push_back(medianPass(passes));
    if (m_problem.batching) {
        const Stages stages = medianPass(m_samples).stages;
        m_record.metrics.set(metric::sampleTime, stages.sampleMs);
        m_record.metrics.set(metric::gatherTime, stages.gatherMs);
        m_record.metrics.set(metric::transferTime, stages.transferMs);
        m_record.metrics.set(metric::computeTime, stages.computeMs);
    }
    if (m_problem.stream) {
        std::vector<double> batches;
        std::ranges::for_each(
            m_samples, [&](const PassResult& pass) { std::ranges::copy(pass.batchMs, std::back_inserter(batches)); });
        m_record.metrics.set(metric::medianLatency, median(batches));
        m_record.metrics.set(metric::tailLatency, percentile(batches, 0.99));
    }
    return m_samples.back().milliseconds;
}

void Contestant::recordSpans()
{
    m_program->rewind();
    if (m_passMs < shortPassMs) {
        timePass();
    }
    m_spanPasses.push_back(m_program->recordSpans(m_cancellation));
    summariseSpans(m_spanPasses, m_problem.threads, m_record);
    if (hasRanks(m_variant)) {
        m_record.metrics.setUnavailable(
            metric::imbalance,
            "The threads of ranks are not followed. The Distributed tab has the ranks' own imbalance.");
    }
}

void Contestant::recordResources()
{
    ResourceUse use = m_program->recordResources(m_cancellation);
    double faults = 0;
    for (const auto& [index, count] : use.pageFaults) {
        faults += static_cast<double>(count);
        if (index != none) {
            m_record.operators[index].metrics.set(metric::pageFaults, static_cast<double>(count));
        }
    }
    Readings& readings = m_record.metrics;
    readings.set(metric::pageFaults, faults);
    readings.set(metric::peakMemory, static_cast<double>(m_program->peakBytes()));
    readings.set(metric::livePeak,
                 static_cast<double>(std::ranges::max(use.points, {}, &ResourcePoint::liveBytes).liveBytes));
    if (const ResourcePoint& last = use.points.back(); last.milliseconds >= shortestProcessorMs) {
        readings.set(metric::utilization, std::min(1.0, last.processorMs / last.milliseconds / m_problem.threads));
    } else {
        readings.setUnavailable(metric::utilization, "The pass is too short for the system's clock.");
    }
    // Of a long epoch, the chart keeps the start.
    constexpr std::size_t mostPoints = 10'000;
    use.points.resize(std::min(use.points.size(), mostPoints));
    m_record.resources = std::move(use.points);
    if (hasRanks(m_variant)) {
        // The rounds have given it more passes to choose from.
        m_program->describeLastPass(m_record, m_cancellation);
        readings.setUnavailable(metric::utilization, "A rank keeps its processor busy while it waits.");
    }
}

void Contestant::readCounters()
{
    if (!runsInThisProcess(m_variant)) {
        markHardwareUnavailable(hasRanks(m_variant) ? "Each rank is a process of its own."
                                                    : "A framework runs in a process of its own.",
                                m_record.metrics);
    } else if (onGpu()) {
        profileGpu(*m_program, m_problem, m_cancellation, m_record);
    } else if (m_problem.sources.size() > 1) {
        // A watched pass has one source, as the time is that of one search.
        measureHardware([this] { m_program->runPass({.cancellation = &m_cancellation, .onOperator = [](int) {}}); },
                        m_record.metrics);
    } else {
        measureHardware([this] { runPass(); }, m_record.metrics);
    }
}

void Contestant::simulateCaches(const std::vector<CacheLevel>& levels)
{
    if (m_simulated == levels) {
        return;
    }
    if (onGpu()) {
        markCachesUnavailable(m_record, "A GPU's caches are not simulated. Its own counters are in the GPU tab.");
    } else if (hasRanks(m_variant)) {
        markCachesUnavailable(m_record, "Caches are simulated for one process, and not for ranks.");
    } else if (m_variant.backend().implementation == Implementation::OwnKernels) {
        runCachePass(*m_program, m_problem.dataset->graph, levels, m_problem.threads, m_cancellation, m_record);
    } else {
        markCachesUnavailable(m_record, "The kernels of a library cannot be simulated.");
    }
    m_simulated = levels;
}

void Contestant::replayFeatureCaches()
{
    if (m_record.policies.empty()) {
        m_record.policies = m_program->replayCaches(m_cancellation);
    }
}

void Contestant::scoreLoadedWeights()
{
    if (!m_record.metrics.value(metric::resultAccuracy) && m_variant.tuning().sampler != SamplerKind::Sign) {
        noteAccuracy(m_problem, outputOf(*m_program), m_record);
    }
}

std::vector<float> Contestant::output()
{
    return outputOf(*m_program).values;
}

Weights Contestant::gradients()
{
    const Evidence evidence = m_program->gatherWholeEvidence(m_cancellation);
    if (evidence.replay) {
        const EventId count = std::min(m_problem.eventsInBatch, m_problem.stream->rangeOf(Part::Training).second);
        std::vector<float> labels(2 * static_cast<std::size_t>(count));
        std::fill_n(labels.begin(), count, 1);
        return evidence.replay({count, labels}).gradients;
    }
    if (evidence.parameterGradients.empty()) {
        throw InputError(
            "--save-gradients needs a variant that runs the translation, such as cpu, and not the module itself");
    }
    Weights all;
    for (const std::vector<float>& parameter : m_problem.weights) {
        const float* gradient = evidence.parameterGradients[all.size()];
        all.emplace_back(parameter.size());
        if (gradient != nullptr) {
            std::copy_n(gradient, parameter.size(), all.back().begin());
        }
    }
    return all;
}

} // namespace gnnscope
