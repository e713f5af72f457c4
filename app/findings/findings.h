#pragma once

#include "app/findings/gain.h"
#include "profiling/records.h"

#include <span>

namespace gnnscope {

/// What a rule has to say of one run.
struct Advice {
    std::string sentence;
    std::string evidence;
    std::string tab;              ///< that shows the evidence
    std::string operatorName;     ///< to select there; may be empty
    std::string remedy;           ///< in words
    std::string variant;          ///< that applies the remedy; empty if it lies outside gnnscope
    std::optional<Gain> gain;     ///< of the whole run; absent where it cannot be estimated
    bool withPreparation = false; ///< the gain is over `usualReuses` passes and their preparation
};

inline constexpr int usualReuses = 1000;

struct Finding : Advice {
    std::string_view rule;
    std::size_t run = 0;
    std::optional<Speedup> measured; ///< over that run, if the comparison has the variant
};

class Subject;

struct Rule {
    std::string_view name; ///< used by scripts: never rename one
    std::optional<Advice> (*consider)(const Subject& subject);
    bool ofRanks = false; ///< it looks only at runs on ranks, which the others' models of one process do not fit
};

std::span<const Rule> allRules();

/// Over that run, if the comparison has the advice's variant.
std::optional<Speedup> measuredGain(const Comparison& comparison, const Run& run, const Advice& advice);

/// Of every run that succeeded, by descending gain, and then those without one. They follow from the stored records
/// alone, and no estimate looks at the run that tests it.
std::vector<Finding> findingsOf(const Comparison& comparison);

} // namespace gnnscope
