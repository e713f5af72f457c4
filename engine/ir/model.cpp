#include "engine/ir/model.h"

#include "support/format_once.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

namespace gnnscope {
namespace {

void seedNumbers(const ParameterShape& shape, Random& random, std::span<float> numbers)
{
    using Role = ParameterShape::Role;
    constexpr double smallBound = 0.05;
    if (shape.role == Role::Frequency) {
        std::ranges::generate(numbers, [&, index = 0.0]() mutable {
            return std::pow(10, -9 * index++ / std::max(1, shape.columns - 1));
        });
        return;
    }
    if (shape.role == Role::Phase || shape.role == Role::Scalar || shape.role == Role::Fixed) {
        std::ranges::fill(numbers, static_cast<float>(shape.start));
        return;
    }
    const bool glorot = shape.role == Role::Weight || shape.role == Role::Matrix || shape.role == Role::Score;
    const double bound =
        glorot ? std::sqrt(6.0 / static_cast<double>(shape.savedShape.back() + shape.savedShape.end()[-2]))
               : (shape.role == Role::Table ? 1 : smallBound);
    const float middle = shape.role == Role::Gain || shape.role == Role::RunningVariance ? 1 : 0;
    std::ranges::generate(numbers, [&] { return middle + random.within(bound); });
}

} // namespace

std::string_view nameOf(OperatorKind kind)
{
    constexpr std::array names{"input",   "edge_input",  "transform",  "bias",     "aggregate",
                               "add",     "multiply",    "relu",       "max_k",    "map",
                               "dropout", "concatenate", "head_score", "head_sum", "head_mean",
                               "softmax", "layer_norm",  "batch_norm", "slice",    "log_softmax",
                               "scalar",  "embedding",   "stored",     "elapsed",  "time_encoding"};
    static_assert(names.size() == static_cast<std::size_t>(OperatorKind::TimeEncoding) + 1);
    return names.at(static_cast<std::size_t>(kind));
}

std::string shapeOf(const Operator& op)
{
    constexpr std::array domains{"nodes",
                                 "edges",
                                 "edges and loops",
                                 "graphs",
                                 "recipients",
                                 "source pairs",
                                 "target pairs",
                                 "edges by relation",
                                 "edges and loops by relation",
                                 "edges"};
    static_assert(domains.size() == domainCount);
    return std::format("{} × {}", domains.at(static_cast<std::size_t>(op.domain)), op.width);
}

Domain Aggregation::edges() const
{
    if (targets() == Domain::TargetPairs) {
        return selfLoops ? Domain::LoopedRelationEdges : Domain::RelationEdges;
    }
    if (ends == Ends::PairsToNodes) {
        return Domain::EdgesFromPairs;
    }
    return selfLoops ? Domain::LoopedEdges : Domain::Edges;
}

int ModelSizes::typeCount(WeightsPer per) const
{
    if (per == WeightsPer::Model) {
        return 1;
    }
    return static_cast<int>(per == WeightsPer::Relation ? schema->relations.size() : schema->nodeTypes.size());
}

std::vector<ParameterShape> savedPartsOf(const ParameterShape& shape, const ModelSizes& sizes)
{
    if (shape.per == WeightsPer::Model || shape.role == ParameterShape::Role::Matrix) {
        return {shape};
    }
    const int types = sizes.typeCount(shape.per);
    std::vector<ParameterShape> parts;
    for (int type = 0; type < types; ++type) {
        const std::string& typeKey =
            shape.per == WeightsPer::Relation ? sizes.schema->relations[type].key : sizes.schema->nodeTypes[type].key;
        ParameterShape part{shape.name, shape.rows / types, shape.columns, shape.role,
                            shape.key,  shape.savedShape,   shape.start};
        part.key.insert(shape.typeAt, "." + typeKey);
        if (!shape.depths.empty()) {
            part.savedShape.back() = part.rows = shape.depths[type];
        }
        parts.push_back(std::move(part));
    }
    return parts;
}

std::vector<std::vector<int>> consumersOf(const Model& model)
{
    std::vector<std::vector<int>> consumers(model.operators.size());
    for (int index = 0; index <= model.output(); ++index) {
        for (const int read : model.operators[index].inputs()) {
            if (read != none) {
                consumers[read].push_back(index);
            }
        }
    }
    for (const StoreWrite& write : model.temporal.value_or(Temporal()).writes) {
        consumers[write.rows].push_back(none);
    }
    return consumers;
}

std::vector<bool> dependsOnParameters(const Model& model)
{
    std::vector<bool> depends;
    depends.reserve(model.operators.size());
    for (const Operator& op : model.operators) {
        depends.push_back(op.parameter != none || (op.input != none && depends[op.input]) ||
                          (op.other != none && depends[op.other]));
    }
    return depends;
}

Weights seededWeights(const Model& model, std::uint64_t seed)
{
    Random random(seed, "weights");
    Weights weights;
    for (const ParameterShape& shape : model.parameters) {
        std::vector<float>& numbers = weights.emplace_back(static_cast<std::size_t>(shape.rows) * shape.columns);
        const std::vector<ParameterShape> parts = savedPartsOf(shape, model.sizes);
        for (std::size_t part = 0; part < parts.size(); ++part) {
            const std::size_t count = static_cast<std::size_t>(parts[part].rows) * shape.columns;
            seedNumbers(parts[part], random, std::span(numbers).subspan(part * (numbers.size() / parts.size()), count));
        }
    }
    return weights;
}

int stageRead(const Operator& op, const Temporal& temporal)
{
    const bool joinsEnds = op.is(Relation::TargetOf) && op.stage > temporal.lastStage;
    return op.stage - (op.is(Relation::SourceOf) || joinsEnds ? 1 : 0);
}

} // namespace gnnscope
