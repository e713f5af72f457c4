#include "app/compare/rounds.h"
#include "app/compare/tuner.h"
#include "app/views/labels.h"
#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <sys/resource.h>

#include <algorithm>
#include <format>
#include <iostream>

namespace gnnscope::benchmark {
namespace {

/// For each process. A peer's tuned heap can grow without end.
constexpr rlim_t memoryCap = rlim_t{17} << 30;

struct Row {
    Workload workload;
    double inferenceTarget = 0;
    double trainingTarget = 0;
};

struct Outcome {
    double speedup = 0;
    double tunedSpeedup = 0;
    bool smaller = false;
};

/// Checked and warm. A peer that runs into the cap is started and warmed again.
class Entrant {
public:
    Entrant(const Problem& problem, std::string variant, Checker& checker)
        : m_problem(problem), m_variant(std::move(variant)), m_checker(checker)
    {
        start();
    }

    const Run& record() const { return m_contestant->record(); }
    std::string text() const
    {
        return m_variant + (m_restarts > 0 ? std::format(" (restarted {} times)", m_restarts) : "");
    }

    double sample()
    {
        try {
            return m_contestant->sample();
        } catch (const std::runtime_error&) {
            ++m_restarts;
            start();
            return record().succeeded() ? m_contestant->sample() : throw std::runtime_error(record().failure);
        }
    }

    double peakBytes()
    {
        m_contestant->recordResources();
        return record().metrics.value(metric::peakMemory).value_or(0);
    }

private:
    void start()
    {
        m_contestant.reset();
        m_contestant = std::make_unique<Contestant>(m_problem, Variant(m_variant), Pythons(), m_checker, m_never,
                                                    [](std::string_view) {});
    }

    const Problem& m_problem;
    std::string m_variant;
    Checker& m_checker;
    Cancellation m_never;
    std::unique_ptr<Contestant> m_contestant;
    int m_restarts = 0;
};

/// Against each peer in turn. The outcome is that against the fastest.
Outcome race(const Workload& workload, bool tunes)
{
    const Cancellation never;
    Workbench workbench(never);
    workbench.load(workload, [](const Progress&) {});
    const Problem& problem = workbench.problem();
    Checker checker(problem, never);
    const std::string winner =
        tunes ? tune(workbench, {.workload = workload}, Variant("cpu"), {}).winner.text() : "cpu";
    Entrant ours(problem, "cpu", checker);
    Entrant tuned(problem, winner, checker);
    if (!ours.record().succeeded() || !tuned.record().succeeded()) {
        throw std::runtime_error("the engine failed its check");
    }
    const double ourBytes = ours.peakBytes();
    const double dglBytes = Entrant(problem, "dgl", checker).peakBytes();
    std::cout << std::format("{}, {}, {}: peak {} against {} of DGL untuned; tuned is {}\n", workbench.summary().title,
                             workload.model, workload.task, formatBytes(ourBytes), formatBytes(dglBytes), winner);
    Outcome outcome{HUGE_VAL, HUGE_VAL, ourBytes <= dglBytes};
    for (const std::string name : {"dgl", "pyg,compile", "pyg,csr", "pyg"}) {
        Entrant peer(problem, name + ",reuse-buffers", checker);
        if (!peer.record().succeeded()) {
            std::cout << std::format("  {:<28}{:.150}\n", peer.text(), checkCell(peer.record()).tip);
            continue;
        }
        Rounds rounds({[&] { return peer.sample(); }, [&] { return ours.sample(); }, [&] { return tuned.sample(); }},
                      0);
        const auto speedupOver = [&](std::size_t index) {
            return pairedSpeedup(rounds.samples(0), rounds.samples(index)).median;
        };
        // One that is far behind the fastest so far needs no more rounds to be ruled out, unless they are short and
        // noisy.
        const bool small = problem.dataset->graph.edgeCount() < 1'000'000;
        while (rounds.count() < (small ? 30 : 1) || (rounds.count() < 7 && speedupOver(1) < 1.6 * outcome.speedup)) {
            rounds.runOne();
        }
        std::cout << std::format("  {:<28}{:>10}; cpu {}, {}; tuned {}, {}; {}\n", peer.text(),
                                 formatMilliseconds(median(rounds.samples(0))),
                                 formatMilliseconds(median(rounds.samples(1))), formatRatio(speedupOver(1)),
                                 formatMilliseconds(median(rounds.samples(2))), formatRatio(speedupOver(2)),
                                 formatCount(rounds.count(), "round"))
                  << std::flush;
        outcome.speedup = std::min(outcome.speedup, speedupOver(1));
        outcome.tunedSpeedup = std::min(outcome.tunedSpeedup, speedupOver(2));
    }
    return outcome;
}

void capMemory()
{
    const rlimit cap{memoryCap, RLIM_INFINITY};
    setrlimit(RLIMIT_DATA, &cap);
}

std::vector<Row> largeRowsOf(const std::string& model)
{
    std::vector<Row> rows;
    rows.reserve(largeGraphs.size());
    for (const char* graph : largeGraphs) {
        rows.push_back({largeWorkload(graph, model, ""), model == "gat" ? 6 : 2.5, model == "gat" ? 5.0 : 2.0});
    }
    return rows;
}

bool raceAll(std::vector<Row> rows)
{
    capMemory();
    bool met = true;
    for (const std::string task : {"infer", "train"}) {
        std::vector<double> tuned;
        for (Row& row : rows) {
            row.workload.task = task;
            const Outcome outcome = race(row.workload, true);
            tuned.push_back(outcome.tunedSpeedup);
            met = met && outcome.smaller &&
                  outcome.speedup >= (task == "infer" ? row.inferenceTarget : row.trainingTarget);
        }
        met = printGeometricMean("tuned, " + task, tuned) >= 5 && met;
    }
    return met;
}

} // namespace

bool peers(const std::string& file)
{
    std::vector<Row> rows{
        {{.graph = {.name = file.empty() ? "cora" : file}, .settings = {{"hidden", 16}}, .threads = threads}, 5, 5}};
    for (const char* model : {"gcn", "sage", "gat"}) {
        std::ranges::copy(largeRowsOf(model), std::back_inserter(rows));
    }
    return raceAll(rows);
}

bool peersFor(const std::string& model)
{
    return raceAll(largeRowsOf(model.empty() ? "gcn" : model));
}

bool peersOn(const std::string& file)
{
    capMemory();
    bool ahead = true;
    for (const char* task : {"infer", "train"}) {
        ahead = race(largeWorkload(file.empty() ? "rmat:scale=15" : file, "gcn", task), false).speedup > 1 && ahead;
    }
    return ahead;
}

} // namespace gnnscope::benchmark
