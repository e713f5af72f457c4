#pragma once

#include "engine/reference/rounding.h"
#include "profiling/records.h"

#include <functional>

namespace gnnscope {

/// Some rows of one array, as the reference and a variant have them.
struct Claim {
    std::string what;
    std::size_t width = 1;
    std::vector<double> expected;
    std::vector<std::vector<double>> found; ///< by each pass of the variant that gave them
    double leastSize = 0;                   ///< that an error is relative to
};

/// Collects a variant's errors, and judges each by what float32 can do in that place.
///
/// An error is relative to the largest number of its row, or to the typical number of its array where that is larger.
/// Where terms cancel, no float32 program can meet that. So an array that fails is worked out again in trials of coarse
/// arithmetic, and a row may then be off by a small multiple of what those move it.
class Judge {
public:
    /// Must give the same rows of the same arrays under every rounding.
    using Claims = std::function<std::vector<Claim>(const Rounding&)>;

    Judge(double tolerance, const Rounding::Habits& habits) : m_tolerance(tolerance), m_habits(habits) {}

    /// Whether rounding can tip a ReLU or a maximum in the reference, which it cannot at a variant's own activations.
    enum class Kinks : std::uint8_t { Settled, MayTip };

    void hear(const Claims& claims, Kinks kinks = Kinks::Settled);
    Check verdict(std::string method) const;

private:
    double m_tolerance;
    Rounding::Habits m_habits;
    double m_largestError = -1;
    std::string m_worst;
    std::vector<std::string> m_cancelling; ///< the arrays that needed trials
};

} // namespace gnnscope
