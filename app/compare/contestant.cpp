#include "app/compare/contestant.h"

#include "app/compare/cache_pass.h"
#include "app/compare/span_summary.h"
#include "engine/backends/cost.h"
#include "engine/graph/summary.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

namespace gnnscope {
namespace {

/// Below this, the caches that the variant before left cold would be a visible part of the time.
constexpr double shortPassMs = 100;
constexpr double shortestSampleMs = 5;

} // namespace

Contestant::Contestant(const Problem& problem, const Variant& variant, const Pythons& pythons, Checker& checker,
                       const Cancellation& cancellation)
    : m_problem(problem), m_variant(variant), m_cancellation(cancellation)
{
    const double needed = estimatedBytes(problem, variant);
    if (const auto available = static_cast<double>(availableMemoryBytes()); needed > available) {
        m_record.failure = std::format("It would need an estimated {} of memory, and {} is free. {}.",
                                       formatBytes(needed), formatBytes(available), memoryRemedy(problem, variant));
        return;
    }
    try {
        prepare(pythons, checker);
        describeWork();
        warmUp();
    } catch (const Cancelled&) {
        throw;
    } catch (const InputError&) {
        throw;
    } catch (const std::exception& error) {
        m_program.reset();
        m_record = {.failure = std::string(split(error.what(), '\n').front())};
    }
}

void Contestant::prepare(const Pythons& pythons, Checker& checker)
{
    // A back end's first preparation also pages its code in, which is no cost of this variant.
    static std::set<Implementation> met;
    constexpr EdgeIndex mostEdgesToRepeat = 2'000'000;
    if (!m_variant.backend().isFramework() && met.insert(m_variant.backend().implementation).second &&
        m_problem.dataset->graph.edgeCount() <= mostEdgesToRepeat) {
        prepareProgram(m_problem, m_variant);
    }
    Prepared prepared = prepareAnywhere(m_problem, m_variant, pythons, m_cancellation);
    m_program = std::move(prepared.program);
    m_record.operators = std::move(prepared.operators);
    m_record.metrics.set(metric::prepareTime, prepared.milliseconds);

    const Evidence evidence = m_program->gatherEvidence(m_cancellation);
    m_record.check = checker.check(evidence);
    if (m_problem.task == Task::Train && std::isfinite(evidence.loss)) {
        m_record.metrics.set(metric::firstLoss, evidence.loss);
    }
    m_record.adjacency = pictureOf(m_problem.dataset->graph, evidence.nodePositions());
    m_record.metrics.set(metric::edgeSpan, meanEdgeSpan(m_problem.dataset->graph, evidence.nodePositions()));
    if (m_variant.backend().implementation == Implementation::OwnKernels) {
        m_record.instructionSet = findInstructionSet(m_variant.tuning().instructionSet).name;
    }
}

void Contestant::describeWork()
{
    if (m_variant.backend().isFramework()) {
        m_record.metrics.setUnavailable(metric::flops, "A framework orders its arithmetic in its own way.");
        return;
    }
    const Plan plan = makePlan(m_problem.model, m_problem.task, m_variant);
    const auto note = [](Readings& readings, const Work& work) {
        readings.set(metric::flops, work.flops);
        readings.set(metric::leastBytes, work.leastBytes);
    };
    Work total;
    for (const auto& [index, work] : workByOperator(m_problem, plan)) {
        note(m_record.operators[index].metrics, work);
        total = total + work;
    }
    note(m_record.metrics, total);
}

void Contestant::warmUp()
{
    // The check kept every value, which no real pass does.
    m_program->trimMemory();
    m_record.metrics.set(metric::warmUpTime, timePass());
    recordSpans();
    // A framework's recorded pass is slowed by the recording, or is not made at all.
    double passMs = m_variant.backend().isFramework()
                        ? timePass()
                        : static_cast<double>(m_record.spans.empty() ? 0 : endOfPass(m_record.spans)) / 1e6;
    if (passMs < shortPassMs) {
        passMs = median({timePass(), timePass(), timePass()});
    }
    m_record.passesPerSample = static_cast<int>(std::clamp(std::ceil(shortestSampleMs / passMs), 1.0, 200.0));
    m_record.metrics.set(metric::medianTime, passMs);
    m_record.metrics.set(metric::peakMemory, static_cast<double>(m_program->peakBytes()));
}

double Contestant::timePass()
{
    return m_program->runPass({.cancellation = &m_cancellation}).milliseconds;
}

double Contestant::sample()
{
    m_program->rewind();
    if (m_record.metrics.value(metric::medianTime) < shortPassMs) {
        timePass();
    }
    std::vector<double> passes(m_record.passesPerSample);
    std::ranges::generate(passes, [this] { return timePass(); });
    return median(passes);
}

void Contestant::recordSpans()
{
    m_program->rewind();
    if (m_record.metrics.value(metric::medianTime).value_or(shortPassMs) < shortPassMs) {
        timePass();
    }
    m_spanPasses.push_back(m_program->recordSpans(m_cancellation));
    summariseSpans(m_spanPasses, m_problem.threads, m_record);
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
    m_record.resources = std::move(use.points);
}

void Contestant::simulateCaches()
{
    if (m_record.metrics.find(metric::l1HitRate) != nullptr) {
        return;
    }
    if (m_variant.backend().implementation == Implementation::OwnKernels) {
        runCachePass(*m_program, thisMachine().caches, m_problem.threads, m_cancellation, m_record);
    } else {
        markCachesUnavailable(m_record, "The kernels of a library cannot be simulated.");
    }
}

std::vector<float> Contestant::output()
{
    m_program->rewind();
    return m_program->predict(m_cancellation);
}

Weights Contestant::gradients()
{
    const Evidence evidence = m_program->gatherEvidence(m_cancellation);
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
