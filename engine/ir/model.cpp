#include "engine/ir/model.h"

#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {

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
    constexpr std::array domains{"nodes", "edges", "edges and loops", "graphs", "recipients"};
    return std::format("{} × {}", domains.at(static_cast<std::size_t>(op.domain)), op.width);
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
    using Role = ParameterShape::Role;
    constexpr double smallBound = 0.05;
    Random random(seed, "weights");
    Weights weights;
    for (const ParameterShape& shape : model.parameters) {
        if (shape.role == Role::Frequency || shape.role == Role::Phase) {
            std::ranges::generate(weights.emplace_back(shape.columns), [&, index = 0.0]() mutable {
                return shape.role == Role::Phase ? 0 : std::pow(10, -9 * index++ / std::max(1, shape.columns - 1));
            });
            continue;
        }
        if (shape.role == Role::Scalar || shape.role == Role::Fixed) {
            weights.push_back({static_cast<float>(shape.start)});
            continue;
        }
        const bool glorot = shape.role == Role::Weight || shape.role == Role::Score;
        const double bound =
            glorot ? std::sqrt(6.0 / static_cast<double>(shape.savedShape.back() + shape.savedShape.end()[-2]))
                   : (shape.role == Role::Table ? 1 : smallBound);
        const float middle = shape.role == Role::Gain || shape.role == Role::RunningVariance ? 1 : 0;
        std::ranges::generate(weights.emplace_back(static_cast<std::size_t>(shape.rows) * shape.columns),
                              [&] { return middle + random.within(bound); });
    }
    return weights;
}

int stageRead(const Operator& op, const Temporal& temporal)
{
    const bool joinsEnds = op.is(Relation::TargetOf) && op.stage > temporal.lastStage;
    return op.stage - (op.is(Relation::SourceOf) || joinsEnds ? 1 : 0);
}

} // namespace gnnscope
