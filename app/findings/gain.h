#pragma once

#include <limits>
#include <optional>
#include <string>

namespace gnnscope {

/// An estimated speed-up, and the range in which it should lie.
struct Gain {
    double likely = 1;
    double low = 1;
    double high = 1;
};

/// Of a part that a remedy does away with, such as a wait. At worst, half of it stays.
inline constexpr Gain partRemoved{std::numeric_limits<double>::infinity(), 2, std::numeric_limits<double>::infinity()};

/// Amdahl's law: the gain of the whole, if a part that takes `share` of its time gains `ofPart`. Even a part that
/// is removed gives no more than 1 / (1 - share).
Gain amdahl(double share, const Gain& ofPart);

/// Of a part that takes `partMs`, and is estimated to take `leftMs`.
Gain gainOfPart(double partMs, double leftMs);

/// "2.10× (1.60× to 2.90×)", or "not estimated".
std::string gainText(const std::optional<Gain>& gain);
/// "Estimated gain 2.10× (1.60× to 2.90×)", without a full stop.
std::string gainSentence(const std::optional<Gain>& gain);

} // namespace gnnscope
