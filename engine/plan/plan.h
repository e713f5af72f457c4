#pragma once

#include "engine/model/model.h"
#include "engine/optimizations/variant.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace gnnscope {

enum class Task : std::uint8_t { Infer, Train };

/// Throws InputError.
Task parseTask(std::string_view name);

enum class StepKind : std::uint8_t { Transform, Aggregate, Pointwise, Dropout };

/// One kernel call. Its result passes through a bias, an addition and a ReLU, in that order, where it has them.
/// Values are numbered: 0 is the features, and step i gives value i + 1.
struct Step {
    StepKind kind = StepKind::Pointwise;
    std::vector<int> operators; ///< those of the model that it carries out; it is named after the first
    int equals = none;          ///< the operator whose value its result is; none if the model has no such value
    int input = 0;
    int inputWidth = 0;
    int width = 0;
    int weight = none; ///< a parameter
    Aggregation aggregation;
    double dropRate = 0;
    int bias = none;   ///< a parameter
    int addend = none; ///< a value
    bool relu = false;

    bool inputNeedsGradient = false;
    bool needsBackward = false;

    bool takesMaximum() const { return kind == StepKind::Aggregate && aggregation.reduction == Reduction::Max; }
};

/// A model with a variant's optimizations applied. The last step gives the output.
struct Plan {
    Task task = Task::Infer;
    std::vector<Step> steps;
};

Plan makePlan(const Model& model, Task task, const Variant& variant);

/// Each distinct aggregation, and whether a backward pass goes through it.
std::map<Aggregation, bool> aggregationsOf(const Plan& plan);

} // namespace gnnscope
