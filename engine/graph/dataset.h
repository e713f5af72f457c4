#pragma once

#include "engine/graph/graph.h"
#include "profiling/records.h"

#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

inline constexpr int widestRow = 1 << 20;
inline constexpr int noLabel = -1;

/// A graph with what a model needs beside it.
struct Dataset {
    std::string title;
    std::string format;
    Graph graph;
    int featureWidth = 0;
    std::vector<float> features; ///< row by row
    int classes = 0;
    std::vector<int> labels;          ///< one for each node, or none at all
    std::vector<int> trainingTargets; ///< the label of each training node, and noLabel for the others
    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;
};

/// Seeds the features, labels and split that the data lacks, and notes each among the assumptions.
void completeDataset(Dataset& dataset, const GraphChoice& choice, std::uint64_t seed);

/// Throws InputError, naming `what`, if that much memory is not free.
void requireMemory(std::string_view what, double bytes);

} // namespace gnnscope
