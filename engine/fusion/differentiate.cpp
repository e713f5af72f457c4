// Reverse-mode differentiation. The derivative of each primitive is made of primitives, so the backward pass is fused
// and scheduled by the same code as the forward pass. A gather's is a sum, and a sum's a gather.

#include "engine/fusion/differentiate.h"

#include <stdexcept>

namespace gnnscope {
namespace {

/// Edges that tie for an extreme share its gradient equally, as in PyTorch.
int gradientOfExtreme(Flow& flow, int extreme, int arriving)
{
    const int ties = flow.mapped({Mapping::Kind::Clamp, 1, 1e30}, flow.add(Primitive::Ties, extreme));
    const int share = flow.add(Primitive::Multiply, arriving, flow.mapped({Mapping::Kind::Reciprocal}, ties));
    const int atEdges = flow.add(Primitive::AtTarget, extreme);
    return flow.add(Primitive::Match, flow[extreme].reads[0], atEdges, flow.add(Primitive::AtTarget, share));
}

/// The gradient of operand a or b of the formula `index`.
int gradientOfOperand(Flow& flow, int index, int operand, int arriving)
{
    const Formula self = flow[index];
    const int a = self.reads[0];
    const int b = self.reads[1];
    const Formula read = flow[self.reads.at(operand)];
    switch (self.kind) {
    case Primitive::AtSource:
        return flow.add(Primitive::SumAtSource, arriving);
    case Primitive::AtTarget:
        return flow.add(Primitive::SumAtTarget, arriving);
    case Primitive::Everywhere:
        return flow.add(Primitive::ColumnSum, arriving);
    case Primitive::LookUp:
        return flow.add({.kind = Primitive::SumAtIndex, .reads = {arriving, index, none, none}, .height = read.height});
    case Primitive::Columns:
        return flow.resized(Primitive::Place, arriving, read.width, self.first);
    case Primitive::Add:
        return flow.resized(Primitive::HeadSum, arriving, read.width);
    case Primitive::Multiply:
        return flow.resized(Primitive::HeadSum, flow.add(Primitive::Multiply, arriving, operand == 0 ? b : a),
                            read.width);
    case Primitive::Relu:
        return flow.add(Primitive::Gate, arriving, index);
    case Primitive::Map:
        if (self.mapping.kind == Mapping::Kind::Affine) {
            return flow.scaled(self.mapping.scale, arriving);
        }
        if (self.mapping.kind == Mapping::Kind::Exp) {
            return flow.add(Primitive::Multiply, arriving, index);
        }
        return flow.add({.kind = Primitive::Slope,
                         .reads = {self.mapping.kind == Mapping::Kind::Sigmoid ? index : a, arriving, none, none},
                         .mapping = self.mapping});
    case Primitive::Dropout:
        return flow.add(
            {.kind = self.kind, .reads = {arriving, none, none, none}, .first = self.first, .dropRate = self.dropRate});
    case Primitive::Product:
        if (operand == 0) {
            return flow.product(arriving, b, true);
        }
        return flow.add({.kind = Primitive::OuterSum,
                         .reads = {a, arriving, none, none},
                         .width = read.width,
                         .height = read.height});
    case Primitive::Join:
        return flow.resized(Primitive::Columns, arriving, read.width, operand == 0 ? 0 : flow[a].width);
    case Primitive::HeadSum:
        return flow.resized(Primitive::Spread, arriving, read.width);
    case Primitive::Fold:
        return flow.resized(Primitive::Repeat, arriving, read.width);
    case Primitive::SumAtTarget:
        return flow.add(Primitive::AtTarget, arriving);
    case Primitive::LargestAtTarget:
    case Primitive::SmallestAtTarget:
        return gradientOfExtreme(flow, index, arriving);
    case Primitive::ColumnSum:
        return flow.everywhere(arriving, read.space);
    case Primitive::Array:
    case Primitive::Slope:
    case Primitive::Gate:
    case Primitive::Match:
    case Primitive::Copy:
    case Primitive::Place:
    case Primitive::Spread:
    case Primitive::Repeat:
    case Primitive::Largest:
    case Primitive::Equality:
    case Primitive::Ties:
    case Primitive::SumAtSource:
    case Primitive::SumAtIndex:
    case Primitive::OuterSum:
        break;
    }
    throw std::logic_error("no forward pass takes a gradient through this primitive");
}

} // namespace

std::vector<int> differentiate(Flow& flow, std::vector<int> gradients)
{
    for (int index = static_cast<int>(gradients.size()) - 1; index >= 0; --index) {
        for (int operand = 0; operand < 2 && gradients[index] != none && flow[index].varies; ++operand) {
            const int read = flow[index].reads.at(operand);
            if (read == none || !flow[read].varies) {
                continue;
            }
            const int part = gradientOfOperand(flow, index, operand, gradients[index]);
            gradients[read] = gradients[read] == none ? part : flow.add(Primitive::Add, gradients[read], part);
        }
    }
    return gradients;
}

} // namespace gnnscope
