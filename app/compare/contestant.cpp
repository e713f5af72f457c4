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

Contestant::Contestant(const Problem& problem, const Variant& variant, Checker& checker,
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
        prepare(checker);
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

void Contestant::prepare(Checker& checker)
{
    // A back end's first preparation also pages its code in, which is no cost of this variant.
    static std::set<Implementation> met;
    constexpr EdgeIndex mostEdgesToRepeat = 2'000'000;
    if (met.insert(m_variant.backend().implementation).second &&
        m_problem.dataset->graph.edgeCount() <= mostEdgesToRepeat) {
        prepareProgram(m_problem, m_variant);
    }
    const Stopwatch preparation;
    m_program = prepareProgram(m_problem, m_variant);
    m_record.metrics.set(metric::prepareTime, preparation.milliseconds());

    const Evidence evidence = m_program->gatherEvidence(m_cancellation);
    m_record.check = checker.check(evidence);
    if (m_problem.task == Task::Train && std::isfinite(evidence.loss)) {
        m_record.metrics.set(metric::firstLoss, evidence.loss);
    }
    m_record.adjacency = pictureOf(m_problem.dataset->graph, evidence.positionOf);
    m_record.metrics.set(metric::edgeSpan, meanEdgeSpan(m_problem.dataset->graph, evidence.positionOf));
    if (m_variant.backend().implementation == Implementation::OwnKernels) {
        m_record.instructionSet = findInstructionSet(m_variant.tuning().instructionSet).name;
    }
}

void Contestant::describeWork()
{
    const Plan plan = makePlan(m_problem.model, m_problem.task, m_variant);
    m_record.operators = OperatorIndex(m_problem.model, m_problem.task).records(plan);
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
    const Stopwatch second;
    recordSpans();
    double passMs = second.milliseconds();
    if (passMs < shortPassMs) {
        passMs = median({timePass(), timePass(), timePass()});
    }
    m_record.passesPerSample = static_cast<int>(std::clamp(std::ceil(shortestSampleMs / passMs), 1.0, 200.0));
    m_record.metrics.set(metric::medianTime, passMs);
    m_record.metrics.set(metric::peakMemory, static_cast<double>(m_program->peakBytes()));
}

double Contestant::timePass()
{
    const PassTools tools{.cancellation = &m_cancellation};
    const Stopwatch stopwatch;
    m_program->runPass(tools);
    return stopwatch.milliseconds();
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
    SpanRecorder recorder(m_problem.threads);
    m_program->runPass({.cancellation = &m_cancellation,
                        .onOperator = [&](int index) { recorder.beginOperator(index); },
                        .spans = &recorder});
    m_spanPasses.push_back(recorder.finish());
    summariseSpans(m_spanPasses, m_problem.threads, m_record);
}

void Contestant::countPageFaults()
{
    std::vector<std::pair<int, std::int64_t>> marks;
    marks.reserve(m_record.operators.size() + 1);
    const auto mark = [&](int index) { marks.emplace_back(index, pageFaultCount()); };
    m_program->runPass({.cancellation = &m_cancellation, .onOperator = mark});
    mark(none);
    for (std::size_t index = 0; index + 1 < marks.size(); ++index) {
        m_record.operators[marks[index].first].metrics.set(
            metric::pageFaults, static_cast<double>(marks[index + 1].second - marks[index].second));
    }
    m_record.metrics.set(metric::pageFaults, static_cast<double>(marks.back().second - marks.front().second));
    m_record.metrics.set(metric::peakMemory, static_cast<double>(m_program->peakBytes()));
}

void Contestant::simulateCaches()
{
    if (m_record.metrics.find(metric::l1HitRate) != nullptr) {
        return;
    }
    if (m_variant.backend().implementation == Implementation::OwnKernels) {
        runCachePass(*m_program, thisMachine().caches, m_problem.threads, m_cancellation, m_record);
    } else {
        markCachesUnavailable(m_record, "The kernels of libtorch cannot be simulated.");
    }
}

std::vector<float> Contestant::output()
{
    const Evidence evidence = m_program->gatherEvidence(m_cancellation);
    const std::int64_t width = m_problem.model.operators.back().width;
    std::vector<float> rows;
    for (const NodeId position : evidence.positionOf) {
        std::copy_n(evidence.values.back() + (position * width), width, std::back_inserter(rows));
    }
    return rows;
}

} // namespace gnnscope
