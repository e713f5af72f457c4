#pragma once

#include "app/compare/compare.h"

#include <array>

// Speed is judged here and never in tests, as ratios within one comparison. docs/performance.md has the figures.
// Each benchmark prints them and returns whether its target is met. `file` is the data set, for those that take one.
namespace gnnscope::benchmark {

/// At width 128 on the skewed graph, at least 5 times as fast as torch-sparse.
bool aggregation(const std::string& file);
/// A variant compared with itself is called faster or slower at most once in 20.
bool self(const std::string& file);
/// A plain edge list becomes a graph at 150 MB/s, and one of ten times the size takes at most thirteen times the time
/// and memory.
bool reading(const std::string& file);
/// The simulator's misses in L1 and in the last level are within 10% of cachegrind's. It needs valgrind.
bool cachegrind(const std::string& file);
/// On the communities graph, that order takes under a second to prepare, makes aggregation 1.7 times and GCN inference
/// 1.3 times as fast, and raises the simulated L2 hit rate.
bool reordering(const std::string& file);
/// Presample reaches 95% of best-static's hit rate, and nothing beats belady. The target is for SNAP's email-Enron;
/// without a file, it takes the skewed graph.
bool featureCaches(const std::string& file);
/// A sampled GraphSAGE epoch is 3 times as fast as the faster of PyG and DGL. It needs scripts/frameworks.
bool sampledEpoch(const std::string& file);
/// On the first 6,000 events, TGAT on cpu is 15 times as fast as torch-scatter, and 3 times as fast as that with the
/// three switches. The targets of these two are for the UCI messages; without a file, they take a generated stream.
bool temporalInference(const std::string& file);
/// An epoch is 2.5 times as fast as torch-scatter, in the geometric mean of the four models.
bool temporalTraining(const std::string& file);
/// The learned choice loses at most 5% against the best path on average and 10% against any strategy, and decides in
/// 1%.
bool searchChoice(const std::string& file);
/// 1.3 times as fast as the GAP suite's bfs, which is the file, on the same graphs and sources.
bool againstGap(const std::string& file);
/// The top remedy is faster in 80% of varied workloads, and its estimate within 25% at the median.
bool findings(const std::string& file);
/// In 30 s, the tuner comes within 5% of the best of a grid of 200 variants.
bool tuning(const std::string& file);
/// Against the fastest of PyG's three ways and DGL, with tuned allocators. The file is Cora.
bool peers(const std::string& file);
/// Only its rows for that model on the large graphs.
bool peersFor(const std::string& model);
/// The same for GCN on any graph, where it is enough to be ahead.
bool peersOn(const std::string& file);
/// Products reach 75% of the peak, aggregation 80% of its bound, two threads 1.8 times one, and spans cost under 2%.
bool limits(const std::string& file);
/// A graph the size of ogbn-products runs within 12 GiB. Run it alone, since it reads the whole process's peak.
bool scale(const std::string& file);
/// window.cpp, with Cora as the file.
bool window(const std::string& file);

// What they share.

inline constexpr int threads = 2;
inline constexpr std::array largeGraphs{"rmat:scale=17,degree=16", "communities"};
inline constexpr const char* aggregationModel = GNNSCOPE_SOURCE_DIR "/tests/benchmarks/aggregation.gnn";

/// Throws if a variant fails.
Comparison measure(const Workload& workload, const std::vector<std::string>& variants, double seconds);
void print(const Comparison& comparison);
double speedupOf(const Run& run);
/// Returns it too.
double printGeometricMean(const std::string& of, const std::vector<double>& speedups);
/// With 128 features, 128 hidden and 40 classes.
Workload largeWorkload(const std::string& graph, const std::string& model, const std::string& task);

} // namespace gnnscope::benchmark
