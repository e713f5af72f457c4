#pragma once

#include "engine/ir/attention.h"
#include "engine/ir/model.h"

#include <optional>

namespace gnnscope {

/// One kernel call, or a few. It carries out an operator of that kind, or attention if it has that. The result passes
/// through a bias, an addition and a ReLU, in that order, where it has them; a step of one of those kinds is no more.
/// Values are numbered: 0 is the features, and step i gives value i + 1.
struct Step {
    OperatorKind kind = OperatorKind::Bias;
    std::vector<int> operators; ///< those of the model that it carries out; it is named after the first
    int equals = none;          ///< the operator whose value its result is; none if the model has no such value
    Domain domain = Domain::Nodes;
    Domain inputDomain = Domain::Nodes;
    int input = none;
    int other = none; ///< a second term, or what attention's scores take from the source or the edge
    int third = none; ///< what they take from the target
    int inputWidth = 0;
    int width = 0;
    int weight = none; ///< a parameter
    Aggregation aggregation;
    std::optional<Attention> attention;
    Mapping mapping;
    double dropRate = 0;
    int bias = none;   ///< a parameter
    int addend = none; ///< a value
    bool relu = false;

    int keep = 0;              ///< at most this many numbers of a row of the result are not zero; 0 if any may be
    int inputKeep = 0;         ///< likewise of the input, where a sum reads only those
    bool sparseInput = false;  ///< a transform reads the features as a sparse matrix
    bool readsInPlace = false; ///< a sum in a batch reads the whole graph's features

    // A sum and the transforms right after it can be one fused layer, which goes through the rows a block at a time.
    int fusedAfter = 0;       ///< the steps of its fused layer that are still to come
    bool fusedBefore = false; ///< whether it continues one
    bool transient = false;   ///< only its fused layer reads its result, which is never stored whole

    bool inputNeedsGradient = false;
    bool otherNeedsGradient = false;
    bool needsBackward = false;

    std::array<int, 4> reads() const { return {input, other, third, addend}; }
    bool inFusedLayer() const { return fusedBefore || fusedAfter > 0; }
    bool takesMaximum() const { return kind == OperatorKind::Aggregate && aggregation.reduction == Reduction::Max; }
    bool sumsNeighbours() const
    {
        return kind == OperatorKind::Aggregate && aggregation.relation == Relation::Neighbours && !attention &&
               !takesMaximum();
    }
    bool isEpilogueAlone() const
    {
        return kind == OperatorKind::Bias || kind == OperatorKind::Relu || (kind == OperatorKind::Add && other == none);
    }
};

} // namespace gnnscope
