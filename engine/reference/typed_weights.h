#pragma once

#include "engine/plan/problem.h"
#include "engine/reference/rows.h"

namespace gnnscope {

/// The weights that the rows of each type meet in one operator, as one full matrix or row for each.
class TypedWeights {
public:
    /// Both must outlive it.
    TypedWeights(const Problem& problem, const Operator& op);

    int types() const { return m_types; }
    std::size_t numbersOfType() const { return m_numbersOfType; }
    /// `after` counts the parameters after the operator's own.
    const float* of(int type, int after) const;
    /// Adds the gradients of all types' weights to that of the parameter.
    void addToParameter(const std::vector<Row>& ofTypes, Row& ofParameter) const;

private:
    /// The type whose weights have the parameter's number at `index`, and where.
    std::pair<int, std::size_t> placeOf(std::size_t index) const;

    const Problem& m_problem;
    const Operator& m_op;
    int m_types;
    std::size_t m_numbersOfType;
    std::vector<float> m_arranged; ///< empty where the parameter lies like that itself
};

} // namespace gnnscope
