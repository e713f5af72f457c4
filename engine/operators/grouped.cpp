// A product or a bias with weights for each node type or relation.
#include "engine/kernels/cpu/dense.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/operators/library.h"

#include <stdexcept>

namespace gnnscope {
namespace {

/// Calls `visit(group)` for those that have rows.
template <class Visit>
void forEachGroup(const StepCall& call, const Visit& visit)
{
    for (const RowGroup& group : call.block.groups) {
        if (group.count > 0) {
            visit(group);
        }
    }
}

template <class View>
View rowsOfGroup(View matrix, const RowGroup& group)
{
    return matrix.someRows(group.first, group.count);
}

/// The rows of a stacked parameter that belong to the group's type.
template <class View>
View blockOfType(View stacked, const RowGroup& group, std::int64_t rows)
{
    return stacked.someRows(group.type * rows, rows);
}

class GroupedRules final : public OperatorRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override
    {
        const Step& step = sizes.step;
        if (step.kind != OperatorKind::Transform) {
            return biasRules().work(sizes, direction);
        }
        // Those kernels that take each head apart leave out the zeros.
        Work product = transformWork(sizes.rows, step.inputWidth, step.width) +
                       pointwiseWork(std::int64_t{sizes.types - 1} * step.inputWidth, step.width, 0, 1);
        product.flops /= step.heads;
        return direction == Direction::Backward && step.inputNeedsGradient ? product + product : product;
    }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        Buffer result = call.newResult();
        const bool multiplies = call.step.kind == OperatorKind::Transform;
        saved = {.input = multiplies ? inputs.input : Buffer(), .other = inputs.bias, .weight = inputs.weight};
        if (multiplies && call.block.groupsTogether) {
            call.kernels->transformGroups(call.block.groups, in(inputs.input), in(inputs.weight), call.epilogue(inputs),
                                          out(result));
            return result;
        }
        forEachGroup(call, [&](const RowGroup& group) {
            const ConstMatrix input = rowsOfGroup(in(inputs.input), group);
            const Epilogue epilogue = epilogueOf(call.epilogue(inputs), group, call.step.width);
            if (multiplies) {
                call.kernels->transform(input, blockOfType(in(inputs.weight), group, input.columns), epilogue,
                                        rowsOfGroup(out(result), group));
            } else {
                call.kernels->pointwise(input, epilogue, rowsOfGroup(out(result), group));
            }
        });
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        StepGradients result;
        if (const Buffer& bias = saved.other; bias.defined()) {
            result.bias = addedByType(call, bias, 1, [&](const RowGroup& group, Matrix part) {
                call.kernels->epilogueBackward(rowsOfGroup(in(gradient), group), nullptr, nullptr, part.data);
            });
        }
        if (call.step.kind != OperatorKind::Transform) {
            result.input = call.inputNeedsGradient ? gradient : Buffer();
            return result;
        }
        if (call.inputNeedsGradient) {
            result.input = inputGradient(call, gradient, saved.weight);
        }
        if (call.block.groupsTogether) {
            result.weight = call.kernels.device.allocateLike(saved.weight);
            call.kernels->groupWeightGradients(call.block.groups, in(saved.input), in(gradient), out(result.weight));
        } else {
            result.weight =
                addedByType(call, saved.weight, call.step.inputWidth, [&](const RowGroup& group, Matrix part) {
                    call.kernels->weightGradient(rowsOfGroup(in(saved.input), group), rowsOfGroup(in(gradient), group),
                                                 part);
                });
        }
        return result;
    }

    int lower(Lowering& /*into*/, const LoweredStep& /*site*/) const override
    {
        throw std::logic_error("a product with weights for each type never runs in a region");
    }

private:
    static Buffer inputGradient(const StepCall& call, const Buffer& gradient, const Buffer& weights)
    {
        Buffer result = call.newInputGradient();
        if (call.block.groupsTogether) {
            call.kernels->transformGroupsBackward(call.block.groups, in(gradient), in(weights), out(result));
            return result;
        }
        forEachGroup(call, [&](const RowGroup& group) {
            call.kernels->transformBackward(rowsOfGroup(in(gradient), group),
                                            blockOfType(in(weights), group, call.step.inputWidth),
                                            rowsOfGroup(out(result), group));
        });
        return result;
    }

    /// The gradient of a stacked parameter with that many `rows` for each type. `fill` gives one group's part.
    template <class Fill>
    static Buffer addedByType(const StepCall& call, const Buffer& parameter, std::int64_t rows, const Fill& fill)
    {
        Buffer total = call.kernels.zeros(parameter.rows(), parameter.columns());
        const Buffer part = call.kernels.device.allocate(rows, parameter.columns());
        forEachGroup(call, [&](const RowGroup& group) {
            fill(group, out(part));
            call.kernels->pointwise(blockOfType(in(total), group, rows), {.addend = part.data()},
                                    blockOfType(out(total), group, rows));
        });
        return total;
    }
};

} // namespace

const OperatorRules& groupedRules()
{
    static const GroupedRules rules;
    return rules;
}

} // namespace gnnscope
