#pragma once

#include "engine/graph/stream.h"
#include "engine/plan/objective.h"

#include <optional>

namespace gnnscope {

// How good an output is on one part of the data. Each is absent if the part is empty, or the labels are invented.

/// The share of right answers, or for numbers the mean absolute error.
std::optional<double> scoreOf(const Objective& objective, const FloatTable& output, Part part);

/// The accuracy on the test part's nodes of each degree band. Empty unless nodes have classes of their own.
std::vector<std::optional<double>> accuracyByBand(const Objective& objective, const FloatTable& output,
                                                  const Graph& graph);

/// For flags, and for two classes: how often a true case scores above a false one. Of flags, the mean over
/// the columns that have both.
std::optional<double> areaUnderCurve(const Objective& objective, const FloatTable& output, Part part);

// The same two for the scores of pairs, where `linked` has 1 or 0 for each.
std::optional<double> accuracyOfSigns(std::span<const float> scores, std::span<const float> linked);
std::optional<double> areaUnderCurve(std::span<const float> scores, std::span<const float> linked);

struct LinkScores {
    std::optional<double> averagePrecision;
    std::optional<double> auc;
    std::optional<double> accuracy; ///< of the scores' signs
};

/// `scores` has each event's, and then its negative's.
LinkScores scoreLinks(const Stream& stream, const std::vector<float>& scores, Part part);

} // namespace gnnscope
