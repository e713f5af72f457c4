// Each target's sum, maximum or minimum of its sources' rows. A mean is a sum whose edges carry their shares, and an
// edge's copy of a node's row is a sum with one term.
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/max_backward.h"
#include "engine/kernels/cpu/maxk.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/operators/library.h"

namespace gnnscope {

namespace {

Work aggregationWork(const StepSizes& sizes, Direction direction)
{
    const Step& step = sizes.step;
    const Aggregation& how = step.aggregation;
    const bool backward = direction == Direction::Backward;
    const bool weighted = how.factor == EdgeFactor::Norm || how.reduction == Reduction::Mean ||
                          (how.factor == EdgeFactor::Weight && sizes.hasWeights);
    Work work = backward && step.takesExtreme() ? maxBackwardWork(sizes.nodes, sizes.edges, step.width)
                                                : aggregateWork(sizes.nodes, sizes.edges, step.width, weighted);
    // Those assume a row for each node on both sides.
    work = work + pointwiseWork(sizes.inputRows + sizes.rows - (2 * sizes.nodes), step.width, 0, 1);
    const bool intoPairs = backward ? how.relation == Relation::PairsOf
                                    : how.relation == Relation::NodeOfSource || how.relation == Relation::NodeOfTarget;
    const bool onlyCopies = (intoPairs || isEdges(backward ? step.inputDomain : step.domain)) && !weighted;
    if (onlyCopies) {
        work.flops = 0;
    } else if (step.inputKeep > 0) {
        work.flops *= 1.0 * step.inputKeep / step.width;
    }
    return work;
}

KeptRows keptRowsOf(const Saved& saved)
{
    return {out(saved.input), saved.extra.as<std::uint8_t>()};
}

/// Whether it is some number over a total of the edge's target, which stays finite at a node without edges.
bool isShareOfTotal(const Flow& flow, const Formula& share)
{
    if (share.kind != Primitive::Multiply || flow[share.reads[1]].kind != Primitive::AtTarget) {
        return false;
    }
    const Formula& inverse = flow[flow[share.reads[1]].reads[0]];
    if (inverse.kind != Primitive::Map || inverse.mapping.kind != Mapping::Kind::Reciprocal) {
        return false;
    }
    const Mapping& ofTotal = flow[inverse.reads[0]].mapping;
    return ofTotal.kind == Mapping::Kind::Clamp && ofTotal.scale > 0;
}

/// A softmax's division can follow the sum of what it weighs. The total and the sum then take one loop, and not two.
int sumDividedOnce(Flow& flow, int messages)
{
    Formula product = flow[messages];
    for (int factor = 0; product.kind == Primitive::Multiply && factor < 2; ++factor) {
        if (const Formula share = flow[product.reads.at(factor)]; isShareOfTotal(flow, share)) {
            product.reads.at(factor) = share.reads[0];
            const int inverse = flow[share.reads[1]].reads[0];
            return flow.add(Primitive::Multiply, flow.add(Primitive::SumAtTarget, flow.add(product)), inverse);
        }
    }
    return flow.add(Primitive::SumAtTarget, messages);
}

void sumEachGroup(const StepCall& call, ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    const Adjacency& all = call.block.incoming;
    for (const RowGroup& group : call.block.groups) {
        // All types share a sum's bias.
        const Epilogue own = epilogueOf(epilogue, {.first = group.first}, output.columns);
        if (group.count > 0) {
            call.kernels->aggregateSum({all.offsets + group.first, all.sources, all.weights}, input, own,
                                       output.someRows(group.first, group.count));
        }
    }
}

class SumRules final : public OperatorRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return aggregationWork(sizes, direction); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        Buffer result = call.newResult();
        const Epilogue epilogue = call.epilogue(inputs);
        if (call.step.inputKeep > 0) {
            // After MaxK, only the kept numbers travel along the edges.
            saved.input = call.kernels.device.allocate(inputs.input.rows(), call.step.inputKeep);
            saved.extra = call.kernels.device.allocateBytes(saved.input.count());
            compressRows(call.kernels.cpu.context, in(inputs.input), keptRowsOf(saved));
            aggregateKept(call.kernels.cpu.context, call.block.incoming, keptRowsOf(saved), out(result));
            if (!epilogue.empty()) {
                call.kernels->pointwise(in(result), epilogue, out(result));
            }
        } else if (call.block.sum != nullptr) {
            call.block.sum->run(in(inputs.input), epilogue, out(result));
        } else if (!call.block.groups.empty() && !call.block.groupsTogether) {
            sumEachGroup(call, in(inputs.input), epilogue, out(result));
        } else {
            call.kernels->aggregateSum(call.block.incoming, in(inputs.input), epilogue, out(result));
        }
        return result;
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        if (!call.inputNeedsGradient) {
            return {};
        }
        const Buffer result = call.newInputGradient();
        if (call.step.inputKeep > 0) {
            aggregateKeptBackward(call.kernels.cpu.context, call.block.outgoing, keptRowsOf(saved), in(gradient),
                                  out(result));
        } else if (call.block.transposedSum != nullptr) {
            call.block.transposedSum->run(in(gradient), {}, out(result));
        } else {
            call.kernels->aggregateSum(call.block.outgoing, in(gradient), {}, out(result));
        }
        return {.input = result};
    }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        const Aggregation& how = site.step.aggregation;
        if (how.relation != Relation::Incoming) {
            return into.flow.add(how.relation == Relation::SourceOf ? Primitive::AtSource : Primitive::AtTarget,
                                 site.input);
        }
        const int sum = into.mode == Mode::Predict ? sumDividedOnce(into.flow, site.input)
                                                   : into.flow.add(Primitive::SumAtTarget, site.input);
        return how.reduction == Reduction::Mean ? into.flow.add(Primitive::Multiply, sum, into.inverseDegrees()) : sum;
    }
};

class ExtremeRules final : public OperatorRules {
public:
    Work work(const StepSizes& sizes, Direction direction) const override { return aggregationWork(sizes, direction); }

    bool countsFlopsByConvention() const override { return false; }

    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const override
    {
        saved = {.input = negatedForMinimum(call, inputs.input), .output = call.newResult()};
        call.kernels->aggregateMax(call.block.incoming, in(saved.input), out(saved.output));
        return negatedForMinimum(call, saved.output);
    }

    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const override
    {
        const Buffer result = call.newInputGradient();
        const Buffer shares = call.kernels.device.allocateLike(gradient);
        call.kernels->maxBackward(call.block.incoming, call.block.outgoing, in(saved.input), in(saved.output),
                                  in(gradient), out(shares), out(result));
        return {.input = result};
    }

    int lower(Lowering& into, const LoweredStep& site) const override
    {
        const bool largest = site.step.aggregation.reduction == Reduction::Max;
        const int result =
            into.flow.add(largest ? Primitive::LargestAtTarget : Primitive::SmallestAtTarget, site.input);
        into.noteKink(site.step, result);
        return result;
    }

private:
    /// A minimum is minus the maximum of the negated rows. In the gradient the two signs cancel.
    static Buffer negatedForMinimum(const StepCall& call, const Buffer& rows)
    {
        return call.step.aggregation.reduction == Reduction::Min ? call.kernels.columnsOf(rows, 0, rows.columns(), -1)
                                                                 : rows;
    }
};

} // namespace

const OperatorRules& sumRules()
{
    static const SumRules rules;
    return rules;
}

const OperatorRules& extremeRules()
{
    static const ExtremeRules rules;
    return rules;
}

} // namespace gnnscope
