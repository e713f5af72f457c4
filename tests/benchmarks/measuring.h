#pragma once

#include "app/compare/compare.h"
#include "app/compare/rounds.h"
#include "support/quantities.h"
#include "tests/benchmarks/benchmarks.h"

#include <format>

// What the benchmarks share.
namespace gnnscope::benchmark {

inline constexpr int threads = 2;
inline constexpr const char* aggregationModel = GNNSCOPE_SOURCE_DIR "/tests/benchmarks/aggregation.gnn";

struct NamedGraph {
    const char* title;
    const char* name;
};
inline constexpr std::array largeGraphs{NamedGraph{"skewed", "rmat:scale=17,degree=16"},
                                        NamedGraph{"communities", "communities"}};

/// With 128 features, 128 hidden and 40 classes.
Workload largeWorkload(const std::string& graph, const std::string& model, const std::string& task);
/// "cora" unless a file is given.
Workload coraWorkload(const std::string& file, const std::string& task);
/// A file without its folder, or a generator.
std::string titleOfData(const std::string& name);

/// A whole comparison. Throws if a variant fails.
Comparison measure(const Workload& workload, const std::vector<std::string>& variants, double seconds);
Comparison measure(Workbench& workbench, const Workload& workload, const std::vector<std::string>& variants,
                   double seconds);

/// A loaded workload, for benchmarks that need only checked times, and none of a comparison's other passes.
class Track {
public:
    explicit Track(const Workload& workload) { load(workload); }
    /// It keeps the graph if that stays the same.
    void load(Workload workload);

    Workbench& workbench() { return m_workbench; }
    const Problem& problem() const { return m_workbench.problem(); }

    std::unique_ptr<Program> prepare(const std::string& variant) const;
    /// Throws unless it passes.
    void check(Program& program);
    /// Prepared, checked and warm.
    std::unique_ptr<Program> enter(const std::string& variant);

private:
    Cancellation m_never;
    Workbench m_workbench{m_never};
    std::optional<Checker> m_checker;
};

/// Of a pass from the first weights. One that is short follows an untimed one, which refills the caches.
double sampleMs(Program& program);
Rounds race(const std::vector<std::function<double()>>& samplers, int rounds);
/// That of the one at this place over the first.
double speedupIn(const Rounds& rounds, std::size_t place);
/// "4.12 ms, 2.50×"
std::string timeAndLead(const Rounds& rounds, std::size_t place);

double speedupOf(const Run& run);
double valueOf(const Run& run, const Metric& metric);
double geometricMean(const std::vector<double>& ratios);

} // namespace gnnscope::benchmark
