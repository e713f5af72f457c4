#include "engine/model/model.h"

#include "support/random.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {

std::vector<std::vector<int>> consumersOf(const Model& model)
{
    std::vector<std::vector<int>> consumers(model.operators.size());
    for (int index = 0; index <= model.output(); ++index) {
        for (const int read : {model.operators[index].input, model.operators[index].other}) {
            if (read != none) {
                consumers[read].push_back(index);
            }
        }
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
    constexpr double biasBound = 0.05;
    Random random(seed, "weights");
    Weights weights(model.parameters.size());
    for (const Operator& op : model.operators) {
        if (op.parameter == none) {
            continue;
        }
        const ParameterShape& shape = model.parameters[op.parameter];
        const double bound = op.kind == OperatorKind::Bias ? biasBound : std::sqrt(6.0 / (shape.rows + shape.columns));
        weights[op.parameter].resize(static_cast<std::size_t>(shape.rows) * shape.columns);
        std::ranges::generate(weights[op.parameter], [&] { return random.within(bound); });
    }
    return weights;
}

} // namespace gnnscope
