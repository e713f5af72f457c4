#pragma once

#include "engine/ir/attention.h"
#include "engine/ir/folding.h"
#include "engine/ir/model.h"
#include "engine/ir/number_format.h"

#include <optional>

#include <algorithm>

namespace gnnscope {

/// A step that only moves rows, between the stages of a stream or between ranks. It is an Input.
enum class LookUp : std::uint8_t {
    Carry,      ///< the rows of the stage below that stand for this stage's own nodes
    Recall,     ///< the rows that this stage computed, and then those that it remembers from earlier batches
    Halo,       ///< a rank's own rows, and then those of the other ranks' nodes that its edges come from
    SummedHalo, ///< likewise, where nothing but sums reads them
    Readout,    ///< each graph's row, from every rank's `aggregation` of its own members
};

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
    // A gradient has the format of its value.
    NumberFormat inputFormat = NumberFormat::Float32;
    NumberFormat format = NumberFormat::Float32;
    int weight = none;               ///< a parameter
    std::vector<int> moreParameters; ///< batch norm's running mean and variance, an encoding's phases, or a folding's
    Aggregation aggregation;
    std::optional<Attention> attention;
    Mapping mapping;
    double dropRate = 0;
    int firstColumn = 0;
    int tableRows = 0;
    bool weightIsFixed = false;
    WeightsPer per = WeightsPer::Model; ///< of all its parameters; never the sum of the relations'
    int heads = 1;                      ///< of a transform that multiplies each apart
    int bias = none;                    ///< a parameter
    int addend = none;                  ///< a value
    bool relu = false;

    int keep = 0;              ///< at most this many numbers of a row of the result are not zero; 0 if any may be
    int inputKeep = 0;         ///< likewise of the input, where a sum reads only those
    bool sparseInput = false;  ///< a transform reads the features as a sparse matrix
    bool readsInPlace = false; ///< a sum in a batch reads the whole graph's features

    bool overlapsHalo = false; ///< a sum fetches its own halo, and meanwhile sums the rank's own rows

    // A sum and the transforms right after it can be one fused layer, which goes through the rows a block at a time.
    int fusedAfter = 0;       ///< the steps of its fused layer that are still to come
    bool fusedBefore = false; ///< whether it continues one
    bool transient = false;   ///< only its fused layer or its region reads its result, which is never stored whole

    int region = none;       ///< among the plan's
    int timedAs = none;      ///< the operator that its region is named after
    bool inEdgeLoop = false; ///< its region follows the edges

    // Only on a stream.
    struct Part {
        int value = none; ///< none where the kernel reads the data or a store, or encodes the ages
        bool needsGradient = false;

        bool operator==(const Part&) const = default;
    };
    int stage = 0;
    std::optional<Folding> folding; ///< the input is then the query
    std::vector<Part> parts;        ///< one for each of the folding's

    std::optional<LookUp> lookUp;
    bool inputNeedsGradient = false;

    bool needsBackward = false;

    bool operator==(const Step&) const = default;

    /// The values that it reads, once for each time it does.
    std::vector<int> reads() const
    {
        std::vector<int> values{input, other, third, addend};
        std::ranges::transform(parts, std::back_inserter(values), &Part::value);
        std::erase(values, none);
        return values;
    }

    /// Changes the number of each value that it reads.
    template <class Renumber>
    void renumberReads(const Renumber& renumber)
    {
        for (int* value : {&input, &other, &third, &addend}) {
            *value = *value == none ? none : renumber(*value);
        }
    }

    int timedOperator() const { return timedAs != none ? timedAs : operators.front(); }

    /// Whether each row of its result comes from the same row of what it reads, or for batch norm from the same rows.
    bool worksOnRows() const
    {
        return input != none && !lookUp && !sparseInput && kind != OperatorKind::Input &&
               kind != OperatorKind::Aggregate && kind != OperatorKind::Softmax && kind != OperatorKind::MaxK;
    }

    /// The others have no kernel, and always run in a region.
    bool hasOwnKernel() const { return !worksOnRows() || kind == OperatorKind::Transform || isEpilogueAlone(); }

    bool inFusedLayer() const { return fusedBefore || fusedAfter > 0; }
    bool isGrouped() const { return per != WeightsPer::Model; }
    bool takesExtreme() const { return kind == OperatorKind::Aggregate && isExtreme(aggregation.reduction); }
    /// Of nodes, into nodes. The other ways to store and walk a graph are for these.
    bool sumsNeighbours() const { return sumsSources() && aggregation.ends == Ends::Nodes; }
    /// In a batch, these give no rows for the nodes that have no edges into them.
    bool givesOnlyTargets() const
    {
        return (sumsSources() && domain == Domain::Nodes) || aggregation.relation == Relation::PairsOf;
    }
    bool sumsSources() const
    {
        return kind == OperatorKind::Aggregate && aggregation.relation == Relation::Neighbours && !attention &&
               !takesExtreme();
    }
    bool fetchesHalo() const { return lookUp == LookUp::Halo || lookUp == LookUp::SummedHalo; }
    /// Whether it reads the rows of the nodes that edges come from.
    bool readsSourceNodes() const
    {
        const Relation relation = aggregation.relation;
        return kind == OperatorKind::Aggregate && inputDomain == Domain::Nodes &&
               (relation == Relation::Neighbours || relation == Relation::SourceOf ||
                relation == Relation::NodeOfSource);
    }
    bool isEpilogueAlone() const
    {
        return kind == OperatorKind::Bias || kind == OperatorKind::Relu || (kind == OperatorKind::Add && other == none);
    }
};

/// Consecutive steps that run together, a block of rows at a time.
struct Region {
    int first = 0; ///< the value of its first step
    int last = 0;
    bool followsEdges = false; ///< it gathers and reduces; otherwise all its steps have the same rows
    bool recomputes = false;

    bool operator==(const Region&) const = default;
};

/// Cuts weights into pieces of `width` numbers, and adds piece `from[i]` to piece `to[i]` of zeros.
struct WeightMap {
    int width = 0;
    int columns = 0; ///< of the result
    std::vector<int> from;
    std::vector<int> to;
};

/// Weights that a pass makes from the model's: `rows` rows of `left` from `firstRow` on, its product with `right`, or
/// what `map` makes of it.
/// They are numbered after the model's parameters.
struct DerivedWeights {
    int left = none;
    int right = none;
    int firstRow = 0;
    int rows = 0;
    std::shared_ptr<const WeightMap> map;

    bool operator==(const DerivedWeights&) const = default;
};

} // namespace gnnscope
