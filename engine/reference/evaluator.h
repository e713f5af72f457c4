#pragma once

#include "engine/plan/problem.h"
#include "engine/reference/evidence.h"
#include "support/cancellation.h"

#include <map>
#include <span>
#include <vector>

namespace gnnscope {

using Row = std::vector<double>;

/// The model as it is written, in float64, one row at a time, on the graph in the file's order. It shares no
/// arithmetic with the planner or the kernels, and stores nothing for an edge.
///
/// A row is worked out from the nearest operators whose rows are known: those that were stored here, or else those
/// that a variant's evidence holds.
class Evaluator {
public:
    Evaluator(const Problem& problem, const Cancellation& cancellation, const Evidence* evidence = nullptr);

    /// The known row if there is one, and otherwise computeValue().
    Row value(int op, NodeId node) const;
    Row computeValue(int op, NodeId node) const;
    /// Stores every operator in turn, and keeps the output.
    void storeValues();
    double loss() const;

    /// Must precede the calls below. With `store`, no gradient of the evidence is used.
    void prepareGradients(bool store);
    Row gradient(int op, NodeId node) const;
    Row computeGradient(int op, NodeId node) const;
    /// Some rows of the gradient of this operator's parameter.
    std::vector<Row> parameterGradient(int op, std::span<const int> rows) const;

private:
    struct Degrees {
        std::vector<double> weighted;
        std::vector<double> counted;
    };

    template <class Visit>
    void forEachNode(const Visit& visit) const;
    template <class RowOf>
    std::vector<double> allRows(int op, const RowOf& rowOf) const;
    Row knownRow(int op, NodeId node, const std::vector<double>& stored, const float* held) const;

    double coefficient(const Aggregation& aggregation, NodeId source, NodeId target, double weight) const;
    Row aggregate(const Operator& op, NodeId target) const;
    Row lossGradient(NodeId node) const;
    Row sharesOfMaximum(int op, NodeId target) const;
    void addGradientFrom(int consumer, NodeId node, Row& sum) const;

    const Problem& m_problem;
    const std::vector<Operator>& m_operators;
    const Graph& m_graph;
    const Cancellation& m_cancellation;
    const Evidence* m_evidence;
    std::vector<std::vector<int>> m_consumers;
    std::map<bool, Degrees> m_degrees; ///< with and without self loops
    double m_trainingNodes;
    Graph m_transposed;
    std::vector<std::vector<double>> m_values;
    std::vector<std::vector<double>> m_gradients;
    std::vector<std::vector<double>> m_maximumShares;
};

} // namespace gnnscope
