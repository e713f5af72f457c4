#pragma once

#include "engine/workloads/program.h"

namespace gnnscope {

// The kinds of program behind prepareProgram(). The problem is the variant's own, where that changes the model.

std::unique_ptr<Program> makeFullGraphProgram(std::shared_ptr<const Problem> problem, const Variant& variant);
std::unique_ptr<Program> makeMinibatchProgram(std::shared_ptr<const Problem> problem, const Variant& variant);
std::unique_ptr<Program> makeGraphBatchProgram(std::shared_ptr<const Problem> problem, const Variant& variant);
std::unique_ptr<Program> makeStreamProgram(std::shared_ptr<const Problem> problem, const Variant& variant);
std::unique_ptr<Program> makeSearchProgram(std::shared_ptr<const Problem> problem, const Variant& variant);

/// The evaluation of a program that trains in batches. It runs on our own kernels.
std::vector<float> predictOnAllData(Problem problem, Weights weights, const Variant& variant,
                                    const Cancellation& cancellation);

/// SIGN (Frasca and others, 2020): the features beside their normalized sums over each hop, and an MLP for a model.
Problem signProblem(const Problem& problem, std::optional<double> epsilon = std::nullopt);

} // namespace gnnscope
