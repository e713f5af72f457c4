#pragma once

#include "profiling/records.h"

#include <functional>
#include <set>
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
    int clonedFrom = -1; ///< the slot of the variant that it was made from

    bool operator==(const VariantChoice&) const = default;
};

/// What comes before the comparison, and chooses its variants.
enum class Study : std::uint8_t {
    None,
    Calibrate, ///< trains the search's tree
    Ablate,    ///< takes the last variant apart
    Tune,      ///< looks for the fastest variant of the last one's back end, and sets it beside the others
};

struct TuningLimits {
    double seconds = 30;
    int reuses = 1000; ///< the passes that a preparation is spread over
    bool allowsLossy = false;
    double mostBytes = 0;         ///< of peak memory; 0 for no limit
    double mostAccuracyLoss = -1; ///< on validation, against the exact variant; negative for no limit

    bool operator==(const TuningLimits&) const = default;
};

/// Asks for one comparison.
struct Request {
    Workload workload;
    std::vector<VariantChoice> variants;        ///< the baseline first; none for the defaults
    int rounds = 0;                             ///< 0 leaves it to the stopping rule
    double timeLimitSeconds = 5;                ///< for the rounds beyond the first six
    std::map<std::string, std::string> pythons; ///< by back end; an empty name stands for both

    /// The user has named or allowed the model's Python file. No workspace, lesson or experiment can set this.
    bool allowsPython = false;
    // Nor these, since they name a command to run and a folder to write to.
    Launch launch;
    std::string checkpoints; ///< the folder that training saves each epoch to, and resumes from
    WhatIf whatIf;
    Study study = Study::None;
    TuningLimits tuning;
    std::set<std::string> givenFlags; ///< on the command line, so that one which does nothing can be named

    /// In the first slot that is free.
    void addVariant(const std::string& text, int clonedFrom = -1);
    /// The workload's, and those that variants name.
    std::vector<std::string> models() const;
    /// Replaces each model that a variant names, as when its path is made absolute.
    void renameVariantModels(const std::function<std::string(const std::string&)>& rename);

    bool operator==(const Request&) const = default;
};

/// What a new window runs: quick, and large enough for the order of the nodes to matter.
Request exampleRequest();

/// The request that gave this comparison, to which no pinned run belongs.
Request requestOf(const Comparison& comparison);

/// For one that ends before its time.
void markCutShort(Comparison& comparison);

/// An absolute path if the name is a file or folder, so that it holds from any folder. Otherwise the name itself.
std::string absoluteIfFile(const std::string& name);
/// Likewise for a built-in model, a `.gnn` file or a PyTorch module.
std::string absoluteModel(const std::string& name);

} // namespace gnnscope
