#pragma once

#include "tests/benchmarks/report.h"

#include <array>
#include <map>

// Speed is judged here and never in tests, as ratios within one run. docs/performance.md has the methods and figures.
// A benchmark throws if it cannot measure. `file` is its data set or program, if it takes one and the user has it.
namespace gnnscope::benchmark {

void peers(Report& report, const std::string& file);
/// Only its rows for that model on the large graphs.
void peersFor(Report& report, const std::string& model);
/// The same for GCN on any graph, where it is enough to be ahead.
void peersOn(Report& report, const std::string& file);
/// The six built-in models that compute on edges, or else that one.
void layers(Report& report, const std::string& model);
void untunedLayers(Report& report, const std::string& file);

void accelerate(Report& report, const std::string& file);
void layerMemory(Report& report, const std::string& file);
void memory(Report& report, const std::string& file);
/// A child of `memory`, which prints the resident bytes of "ROW,FILE".
void residentMemory(Report& report, const std::string& rowAndFile);
void limits(Report& report, const std::string& file);
void libraries(Report& report, const std::string& file);
void mixedPrecision(Report& report, const std::string& file);
void window(Report& report, const std::string& file);
void scale(Report& report, const std::string& file);
void aggregation(Report& report, const std::string& file);
void self(Report& report, const std::string& file);
void accuracy(Report& report, const std::string& file);
void reordering(Report& report, const std::string& file);
void cachegrind(Report& report, const std::string& file);
void featureCaches(Report& report, const std::string& file);
void sampledEpoch(Report& report, const std::string& file);
void typedModels(Report& report, const std::string& file);
void linkEpoch(Report& report, const std::string& file);
void typedScale(Report& report, const std::string& file);
void ranks(Report& report, const std::string& file);
/// A part of tests/network/run, which is the launcher.
void slowLink(Report& report, const std::string& launcher);
void temporalInference(Report& report, const std::string& file);
void temporalTraining(Report& report, const std::string& file);
void searchChoice(Report& report, const std::string& file);
void againstGap(Report& report, const std::string& file);
void findings(Report& report, const std::string& file);
void tuning(Report& report, const std::string& file);
void reading(Report& report, const std::string& file);
void containers(Report& report, const std::string& file);

struct Benchmark {
    std::string_view name;
    void (*run)(Report& report, const std::string& file);
    std::string_view usualData; ///< as dataSet() takes it
    bool inManual = true;
};

inline constexpr auto allBenchmarks = std::to_array<Benchmark>({{"peers", peers, "ind.cora.x"},
                                                                {"layers", layers},

                                                                {"untuned-layers", untunedLayers},
                                                                {"layer-memory", layerMemory},
                                                                {"accelerate", accelerate},
                                                                {"memory", memory, "ind.cora.x"},
                                                                {"limits", limits},
                                                                {"libraries", libraries},
                                                                {"mixed-precision", mixedPrecision},
                                                                {"window", window, "ind.cora.x"},
                                                                {"scale", scale},
                                                                {"aggregation", aggregation},
                                                                {"self", self},
                                                                {"accuracy", accuracy, "ind.cora.x"},
                                                                {"reordering", reordering},
                                                                {"cachegrind", cachegrind},
                                                                {"feature-caches", featureCaches, "email-Enron.txt.gz"},
                                                                {"sampled-epoch", sampledEpoch},
                                                                {"typed", typedModels},
                                                                {"link-epoch", linkEpoch},
                                                                {"typed-scale", typedScale},
                                                                {"ranks", ranks},
                                                                {"temporal-inference", temporalInference, "ml_uci.csv"},
                                                                {"temporal-training", temporalTraining, "ml_uci.csv"},
                                                                {"search", searchChoice},
                                                                {"gap", againstGap},
                                                                {"findings", findings},
                                                                {"tuning", tuning},
                                                                {"reading", reading},
                                                                {"containers", containers},
                                                                {"peers-for", peersFor, "", false},
                                                                {"peers-on", peersOn, "email-Enron.txt.gz", false},
                                                                {"slow-link", slowLink, "", false},
                                                                {"resident-memory", residentMemory, "", false}});

// A benchmark runs in a process of its own, which these reach through its environment.
inline constexpr const char* dataVariable = "GNNSCOPE_BENCHMARK_DATA";
inline constexpr const char* stateVariable = "GNNSCOPE_BENCHMARK_STATE";

/// The file of that name in the folder of --data, or nothing.
std::string dataSet(std::string_view name);

/// Runs every benchmark of the manual that has no result yet, and writes the tables. `files` are by benchmark. Returns
/// the exit status.
int writeManual(const std::map<std::string, std::string>& files, bool afresh);
/// Runs those that are named, and rewrites only their tables, which then say so.
int updateManual(const std::map<std::string, std::string>& files);

} // namespace gnnscope::benchmark
