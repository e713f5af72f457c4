#include "tests/benchmarks/measuring.h"

#include "app/views/descriptions.h"

#include <algorithm>
#include <cmath>

namespace gnnscope::benchmark {

Workload largeWorkload(const std::string& graph, const std::string& model, const std::string& task)
{
    Workload workload{.graph = {.name = graph, .features = 128, .classes = 40},
                      .model = model,
                      .settings = {{"hidden", 128}},
                      .task = task,
                      .threads = threads};
    if (model == "gat") {
        workload.settings["heads"] = 4;
    }
    return workload;
}

Workload coraWorkload(const std::string& file, const std::string& task)
{
    return {.graph = {.name = file.empty() ? "cora" : file},
            .settings = {{"hidden", 16}},
            .task = task,
            .threads = threads};
}

std::string titleOfData(const std::string& name)
{
    return std::format("`{}`", std::filesystem::path(name).filename().string());
}

Comparison measure(const Workload& workload, const std::vector<std::string>& variants, double seconds)
{
    const Cancellation never;
    Workbench workbench(never);
    return measure(workbench, workload, variants, seconds);
}

Comparison measure(Workbench& workbench, const Workload& workload, const std::vector<std::string>& variants,
                   double seconds)
{
    Request request{.workload = workload, .timeLimitSeconds = seconds};
    request.workload.threads = threads;
    std::ranges::for_each(variants, [&](const std::string& text) { request.addVariant(text); });
    Comparison comparison = compare(workbench, request);
    if (!std::ranges::all_of(comparison.runs, &Run::isSound)) {
        throw std::runtime_error(joined(notesOf(comparison), " "));
    }
    return comparison;
}

void Track::load(Workload workload)
{
    m_checker.reset();
    workload.threads = threads;
    m_workbench.load(workload, [](const Progress&) {});
    m_checker.emplace(problem(), m_never);
}

std::unique_ptr<Program> Track::prepare(const std::string& variant) const
{
    return prepareAnywhere(problem(), Variant(variant), {}, m_never).program;
}

void Track::check(Program& program)
{
    if (!m_checker) {
        throw std::logic_error("nothing is loaded that could be checked");
    }
    if (const Check found = m_checker->check(program.gatherEvidence(m_never)); !found.passed) {
        throw std::runtime_error(std::format("it failed its check in {}", found.worst));
    }
}

std::unique_ptr<Program> Track::enter(const std::string& variant)
{
    std::unique_ptr<Program> program = prepare(variant);
    check(*program);
    program->trimMemory();
    program->runPass({});
    return program;
}

double sampleMs(Program& program)
{
    constexpr double shortPassMs = 100;
    program.rewind();
    const double first = program.runPass({}).milliseconds;
    return first < shortPassMs ? program.runPass({}).milliseconds : first;
}

Rounds race(const std::vector<std::function<double()>>& samplers, int rounds)
{
    Rounds result(samplers, 0);
    while (result.count() < rounds) {
        result.runOne();
    }
    return result;
}

double speedupIn(const Rounds& rounds, std::size_t place)
{
    return pairedSpeedup(rounds.samples(0), rounds.samples(place)).median;
}

std::string timeAndLead(const Rounds& rounds, std::size_t place)
{
    return std::format("{}, {}", formatMilliseconds(median(rounds.samples(place))),
                       formatRatio(speedupIn(rounds, place)));
}

double speedupOf(const Run& run)
{
    return run.speedup.value_or(Speedup()).median;
}

double valueOf(const Run& run, const Metric& metric)
{
    return run.metrics.value(metric).value_or(NAN);
}

double geometricMean(const std::vector<double>& ratios)
{
    double logarithms = 0;
    std::ranges::for_each(ratios, [&](double ratio) { logarithms += std::log(ratio); });
    return std::exp(logarithms / static_cast<double>(ratios.size()));
}

} // namespace gnnscope::benchmark
