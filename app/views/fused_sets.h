#pragma once

#include "profiling/records.h"

namespace gnnscope {

/// The operators that either of two runs fuses with each other. Only such a set as a whole is the same work in both.
class FusedSets {
public:
    struct Set {
        std::string slowest; ///< in the first run
        std::array<double, 2> milliseconds{};
        std::array<double, 2> noiseMs{};
    };

    FusedSets(const Run& first, const Run& second);

    /// Null for an operator that both run by itself.
    const Set* setOf(const std::string& name) const;

private:
    std::string leaderOf(std::string name) const;

    std::map<std::string, std::string> m_joinedTo; ///< a leader is joined to itself
    std::map<std::string, Set> m_sets;             ///< by leader
};

} // namespace gnnscope
