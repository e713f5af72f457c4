#pragma once

#include "engine/plan/problem.h"
#include "engine/reference/evidence.h"
#include "engine/reference/link_reference.h"
#include "engine/reference/row_rules.h"
#include "engine/reference/topology.h"
#include "engine/reference/typed_weights.h"
#include "support/cancellation.h"

#include <deque>
#include <functional>
#include <span>

namespace gnnscope {

/// The model as it is written, in float64, one row at a time, on the graph in the file's order. It shares no
/// arithmetic with the planner or the kernels, and stores no value for an edge but those that layers pass on.
///
/// A row is worked out from the nearest operators whose rows are known: those that were stored here, or else those
/// that a variant's evidence holds.
class Evaluator {
public:
    Evaluator(const Problem& problem, const Topology& topology, const Cancellation& cancellation,
              const Evidence* evidence = nullptr, const Rounding& rounding = {});

    /// The known row if there is one, and otherwise computeValue().
    Row value(int op, std::int64_t row) const;
    Row computeValue(int op, std::int64_t row) const;
    /// Stores its operators in turn. Keeps only the output, unless gradients are to follow.
    void storeValues(bool keepAll = false);
    double loss() const;

    /// Must precede the calls below. With `store`, no gradient of the evidence is used.
    void prepareGradients(bool store);
    Row gradient(int op, std::int64_t row) const;
    Row computeGradient(int op, std::int64_t row) const;
    /// By parameter, those rows of its gradient, one after another.
    std::vector<Row> parameterGradients(const std::vector<std::vector<int>>& rows) const;

private:
    /// What an operator knows of more than one row, forward and backward.
    struct Memory {
        std::vector<double> values;
        std::vector<double> gradients;
        RowCache forward;
        RowCache backward;
    };

    /// The row that a thread worked out last. All that reads one edge's row asks for it in turn.
    struct Recent {
        std::int64_t row = none;
        Row numbers;
    };

    Row remembered(int op, std::int64_t row, Row (Evaluator::*compute)(int, std::int64_t) const) const;

    /// Whether the evidence lacks rows of nodes that every edge would work out again.
    bool isWorthStoring(int op, const std::vector<const float*>& held) const;

    /// Calls `visit(first, end)` on ranges of those rows, from several threads.
    void forEachRange(Domain domain, const std::function<void(std::int64_t, std::int64_t)>& visit) const;
    std::vector<double> allRows(int op, Row (Evaluator::*compute)(int, std::int64_t) const) const;
    Row knownRow(int op, std::int64_t row, const std::vector<double>& stored, const float* held) const;
    /// As addScaled() with value(), but a known row is not copied first.
    void addValue(Row& sum, double factor, int op, std::int64_t row) const;
    /// Adds a term of a sum down the columns of a batch norm.
    void addToColumns(Row& sum, double factor, const Row& row) const;
    bool isStored(int op) const { return !isEdges(m_operators[op].domain) || m_operators[op].passedOn; }
    /// Whose weights that row meets; 0 unless they go by type.
    int typeOf(int op, std::int64_t row) const;
    /// Those that meet the same weights, and so share a batch norm's statistics.
    std::vector<std::int64_t> rowsOfType(int op, int type) const;
    const float* parameterOf(int op, std::int64_t row, int after = 0) const;

    /// What an embedding looks up, straight from the data, since no trial may disturb it.
    Row wholeNumberAt(int op, std::int64_t row) const;
    Row edgeInput(const Operator& op, EdgeIndex edge) const;
    Row aggregate(const Operator& op, std::int64_t row) const;
    RowRule ruleOf(int op, std::int64_t row) const;
    Row termOf(int op, RowRule::Term term, std::int64_t row) const;
    /// A row on its way along an edge, in the precision that the variant gives it.
    Row asMessage(const Operator& op, Row row) const;
    Row softmax(int op, EdgeIndex edge) const;
    /// Of a batch norm.
    Normalized normalized(int op, std::int64_t row) const;

    DecodedPair decoded(std::int64_t pair) const;
    /// Of the loss, by the score of that pair.
    double slopeAt(std::int64_t pair, const DecodedPair& decoded) const;
    Row lossGradient(std::int64_t row) const;
    Row gradientThrough(int consumer, bool asOther, std::int64_t row) const;
    Row aggregateGradient(int op, std::int64_t row) const;
    Row extremeGradient(int op, std::int64_t row, std::int64_t use) const;
    /// Null if the evidence has none for it.
    const std::uint32_t* choicesOf(int op) const;
    Row gradientAtKink(int op, std::int64_t row) const;
    void addParameterTerms(int op, std::int64_t row, std::span<const int> checked, std::vector<Row>& sums) const;
    Row tableGradient(int op, std::span<const int> checked) const;
    void addTypedGradient(int op, Row& ofParameter) const;
    /// Whole, by parameter.
    std::map<int, Row> decoderGradients() const;
    Row softmaxGradient(int op, EdgeIndex edge) const;
    Row normGradient(int op, std::int64_t row) const;

    const Problem& m_problem;
    const std::vector<Operator>& m_operators;
    const Topology& m_topology;
    const Cancellation& m_cancellation;
    const Evidence* m_evidence;
    Rounding m_rounding;
    std::vector<std::vector<int>> m_consumers;
    double m_lossTerms;
    Graph m_pairs; ///< of link prediction, at both their nodes; a row is twice the pair, and one more at its second
    std::map<int, TypedWeights> m_typedWeights; ///< by operator
    mutable std::deque<Memory> m_memories;
    mutable std::vector<std::vector<Recent>> m_recent; ///< by thread: each operator's value, and then its gradient
};

} // namespace gnnscope
