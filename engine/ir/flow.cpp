#include "engine/ir/flow.h"

#include <algorithm>

namespace gnnscope {
namespace {

Space spaceOf(const Formula& formula, const Flow& flow)
{
    if (formula.kind == Primitive::AtSource || formula.kind == Primitive::AtTarget) {
        return Space::Edges;
    }
    if (formula.kind == Primitive::Everywhere) {
        return formula.space;
    }
    if (isReduction(formula.kind)) {
        return formula.kind >= Primitive::SumAtIndex ? Space::One : Space::Rows;
    }
    return flow[formula.reads[formula.kind == Primitive::LookUp ? 1 : 0]].space;
}

} // namespace

int Flow::array(Space space, int width, bool varies, int height)
{
    formulas.push_back({.space = space, .width = width, .height = height, .varies = varies});
    return size() - 1;
}

int Flow::add(Formula formula)
{
    formula.space = spaceOf(formula, *this);
    formula.width = formula.width > 0 ? formula.width : formulas[formula.reads[0]].width;
    formula.varies =
        std::ranges::any_of(formula.reads, [this](int read) { return read != none && formulas[read].varies; });
    const auto found = std::find(formulas.begin() + std::ranges::max(formula.reads), formulas.end(), formula);
    if (found != formulas.end()) {
        return static_cast<int>(found - formulas.begin());
    }
    formulas.push_back(formula);
    return size() - 1;
}

int Flow::resized(Primitive kind, int a, int width, int first)
{
    return width == formulas[a].width
               ? a
               : add({.kind = kind, .reads = {a, none, none, none}, .width = width, .first = first});
}

int Flow::mapped(const Mapping& mapping, int a)
{
    return mapping == Mapping() ? a : add({.kind = Primitive::Map, .reads = {a, none, none, none}, .mapping = mapping});
}

int Flow::product(int a, int weights, bool transposed)
{
    return add({.kind = Primitive::Product,
                .reads = {a, weights, none, none},
                .width = transposed ? formulas[weights].height : formulas[weights].width,
                .transposed = transposed});
}

int Flow::everywhere(int row, Space space)
{
    return add({.kind = Primitive::Everywhere, .reads = {row, none, none, none}, .space = space});
}

int Flow::withoutGradient(int index)
{
    // A copy, since an equal formula elsewhere may need its gradient.
    Formula copy = formulas[index];
    copy.varies = false;
    formulas.push_back(copy);
    return size() - 1;
}

} // namespace gnnscope
