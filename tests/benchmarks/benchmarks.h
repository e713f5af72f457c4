#pragma once

#include "app/compare/compare.h"

#include <array>

// Speed is judged here and never in tests, as ratios within one comparison. docs/benchmarks.md has the figures.
// Each benchmark prints them and returns whether its target is met. `file` is the data set, for those that take one.
namespace gnnscope::benchmark {

/// At width 128 on the skewed graph, at least 5 times as fast as torch-sparse.
bool aggregation(const std::string& file);
/// The engine is faster than torch-sparse, on whole models with 128 features, 128 hidden and 40 classes.
bool models(const std::string& file);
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

// What they share.

inline constexpr int threads = 2;
inline constexpr std::array largeGraphs{"rmat:scale=17,degree=16", "communities"};
inline constexpr const char* aggregationModel = GNNSCOPE_SOURCE_DIR "/tests/benchmarks/aggregation.gnn";

/// Throws if a variant fails.
Comparison measure(const Workload& workload, const std::vector<std::string>& variants, double seconds);
void print(const Comparison& comparison);
double speedupOf(const Run& run);

} // namespace gnnscope::benchmark
