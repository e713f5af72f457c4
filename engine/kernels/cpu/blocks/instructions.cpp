// Chooses the loop for one instruction on one block. The loops are in the three headers beside this file.

#include "engine/kernels/cpu/blocks/instructions.h"

#include "engine/kernels/cpu/tasks.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/cpu/blocks/instructions.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "engine/kernels/cpu/blocks/products-inl.h"
#include "engine/kernels/cpu/blocks/reductions-inl.h"
#include "engine/kernels/cpu/blocks/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnnscope::HWY_NAMESPACE {
namespace {

using namespace blocks;

void multiplyRows(const BlockCall& call)
{
    for (std::int64_t column = 0; column < call.out.width; column += panelColumns) {
        multiplyPanel(call, column);
    }
}

void moveParts(const BlockCall& call)
{
    const RowView& input = call.in[0];
    const std::int64_t width = call.out.width;
    const Primitive kind = call.formula->kind;
    if (kind == Primitive::Place) {
        std::fill_n(call.out.base, call.rows * width, 0.0F);
    }
    copyColumns(call, input, call.formula->first, 0, std::min(input.width, width));
    if (kind == Primitive::Join) {
        copyColumns(call, call.in[1], input.width, 0, call.in[1].width);
    }
    for (std::int64_t first = input.width; kind == Primitive::Repeat && first < width; first += input.width) {
        copyColumns(call, input, first, 0, input.width);
    }
    for (std::int64_t start = width; kind == Primitive::Fold && start < input.width; start += width) {
        copyColumns<true>(call, input, 0, start, width);
    }
}

void copyRows(const BlockCall& call)
{
    if (call.out.width == 1) {
        copyNarrowRows<1>(call);
    } else if (call.out.width == 4) {
        copyNarrowRows<4>(call);
    } else if (call.out.width == 8) {
        copyNarrowRows<8>(call);
    } else {
        moveParts(call);
    }
}

void runBlockCall(const BlockCall& call)
{
    switch (call.formula->kind) {
    case Primitive::Add:
        return addOrMultiply<false>(call);
    case Primitive::Multiply:
        return addOrMultiply<true>(call);
    case Primitive::Relu:
        return eachNumber<1>(call,
                             [](Vector a, Vector, Vector) GNNSCOPE_INLINE_LAMBDA { return hn::ZeroIfNegative(a); });
    case Primitive::Map:
        return mapRows(call);
    case Primitive::Slope:
        return slopeRows(call);
    case Primitive::Gate:
        return eachNumber<2>(call, [](Vector a, Vector b, Vector) GNNSCOPE_INLINE_LAMBDA {
            return hn::IfThenElseZero(hn::Gt(b, hn::Zero(floats)), a);
        });
    case Primitive::Match:
        return eachNumber<3>(call, [](Vector a, Vector b, Vector c)
                                       GNNSCOPE_INLINE_LAMBDA { return hn::IfThenElseZero(hn::Eq(a, b), c); });
    case Primitive::Dropout:
        return dropRows(call);
    case Primitive::Product:
        return multiplyRows(call);
    case Primitive::Copy:
        return copyRows(call);
    case Primitive::Join:
    case Primitive::Place:
    case Primitive::Fold:
    case Primitive::Repeat:
        return moveParts(call);
    case Primitive::HeadSum:
        return call.in[1].base != nullptr ? sumHeads<true>(call) : sumHeads<false>(call);
    case Primitive::Spread:
        return spreadHeads(call);
    case Primitive::Largest:
        return findLargest(call);
    case Primitive::Equality:
        return markEqualities(call);
    case Primitive::SumAtTarget:
        return sumRuns(call);
    case Primitive::LargestAtTarget:
        return reduceRuns<Merge::Largest>(call);
    case Primitive::SmallestAtTarget:
        return reduceRuns<Merge::Smallest>(call);
    case Primitive::SumAtSource:
    case Primitive::SumAtIndex:
        return call.runs.empty() ? addIntoRows(call) : sumRuns(call);
    case Primitive::ColumnSum:
        return sumColumns(call);
    case Primitive::OuterSum:
        return addOuterSum(call);
    case Primitive::Array:
    case Primitive::AtSource:
    case Primitive::AtTarget:
    case Primitive::Everywhere:
    case Primitive::LookUp:
    case Primitive::Columns:
    case Primitive::Ties:
        break;
    }
}

void packBlockWeights(ConstMatrix weights, bool transposed, float* packed)
{
    pack(transposed ? Factor{weights.data, weights.columns, weights.rows, 1, weights.columns} : factorOf(weights),
         packed, NoProbe());
}

} // namespace
} // namespace gnnscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnnscope {
namespace {

HWY_EXPORT(runBlockCall);
HWY_EXPORT(packBlockWeights);

} // namespace

BlockKernels blockKernelsFor(const KernelContext& context)
{
    return {GNNSCOPE_ENTRY_FOR(context, runBlockCall), GNNSCOPE_ENTRY_FOR(context, packBlockWeights)};
}

} // namespace gnnscope
#endif
