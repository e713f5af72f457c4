#pragma once

#include "engine/workloads/program.h"

namespace gnnscope {

// What a variant's output is worth, beyond passing its check.

/// How far the output lies from that of the same variant without the switches that change results.
void noteChangeOfResult(const FloatTable& output, const FloatTable& exact, Run& run);

/// The accuracy of loaded weights, if the data has classes that the output fits.
void noteAccuracy(const Problem& problem, const FloatTable& output, Run& run);

void noteAccuracyByBand(const std::vector<std::optional<double>>& accuracies, Run& run);

} // namespace gnnscope
