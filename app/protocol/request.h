#pragma once

#include "profiling/records.h"

#include <string>
#include <vector>

namespace gnnscope {

inline constexpr int mostVariants = 26;
inline constexpr int mostRounds = 100'000;
inline constexpr int mostEpochs = 100'000;
inline constexpr int mostSeeds = 1000;
inline constexpr int mostThreads = 1024;
inline constexpr int mostParts = 4096;
inline constexpr int mostHeaderRows = 50;

struct VariantChoice {
    std::string text;
    int slot = 0;

    bool operator==(const VariantChoice&) const = default;
};

/// Asks for one comparison.
struct Request {
    Workload workload;
    std::vector<VariantChoice> variants;        ///< the baseline first; none for the defaults
    int rounds = 0;                             ///< 0 leaves it to the stopping rule
    double timeLimitSeconds = 5;                ///< for the rounds beyond the first six
    std::map<std::string, std::string> pythons; ///< by back end; an empty name stands for both

    WhatIf whatIf;

    bool operator==(const Request&) const = default;
};

/// What a new window runs: quick, and large enough for the order of the nodes to matter.
Request exampleRequest();

/// The request that gave this comparison.
Request requestOf(const Comparison& comparison);

/// An absolute path if the name is a file or folder, so that it holds from any folder. Otherwise the name itself.
std::string absoluteIfFile(const std::string& name);

} // namespace gnnscope
