#include "engine/reference/typed_weights.h"

namespace gnnscope {

TypedWeights::TypedWeights(const Problem& problem, const Operator& op)
    : m_problem(problem), m_op(op), m_types(problem.model.sizes.typeCount(op.per))
{
    const std::vector<float>& stored = problem.weights[op.parameter];
    m_numbersOfType =
        stored.size() / problem.model.sizes.typeCount(problem.model.parameters[op.parameter].per) * op.heads;
    if (op.per != WeightsPer::SummedRelations && op.heads == 1) {
        return;
    }
    Row sums(m_types * m_numbersOfType);
    for (std::size_t index = 0; index < stored.size(); ++index) {
        const auto [type, place] = placeOf(index);
        sums[(type * m_numbersOfType) + place] += stored[index];
    }
    m_arranged.assign(sums.begin(), sums.end());
}

std::pair<int, std::size_t> TypedWeights::placeOf(std::size_t index) const
{
    if (m_op.heads == 1) {
        const auto block = static_cast<int>(index / m_numbersOfType);
        return {m_op.per == WeightsPer::SummedRelations ? m_problem.model.sizes.schema->relations[block].target : block,
                index % m_numbersOfType};
    }
    // The parameter has the shape [heads, types, rows of a head, columns of a head].
    const std::size_t columns = m_op.width / m_op.heads;
    const std::size_t rows = m_numbersOfType / m_op.width / m_op.heads;
    const std::size_t matrix = index / (rows * columns);
    const std::size_t head = matrix / m_types;
    const std::size_t row = (head * rows) + (index / columns % rows);
    return {static_cast<int>(matrix % m_types), (row * m_op.width) + (head * columns) + (index % columns)};
}

const float* TypedWeights::of(int type, int after) const
{
    return (m_arranged.empty() ? m_problem.weights[m_op.parameter + after] : m_arranged).data() +
           (type * m_numbersOfType);
}

void TypedWeights::addToParameter(const std::vector<Row>& ofTypes, Row& ofParameter) const
{
    ofParameter.resize(m_problem.weights[m_op.parameter].size());
    for (std::size_t index = 0; index < ofParameter.size(); ++index) {
        const auto [type, place] = placeOf(index);
        ofParameter[index] += ofTypes[type][place];
    }
}

} // namespace gnnscope
