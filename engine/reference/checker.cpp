#include "engine/reference/checker.h"

#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

namespace gnnscope {
namespace {

constexpr int sampledNodes = 256;
constexpr int sampledWeightRows = 16;

bool feedsMaximum(const Model& model, int op)
{
    return std::ranges::any_of(model.operators, [op](const Operator& other) {
        return other.kind == OperatorKind::Aggregate && other.aggregation.reduction == Reduction::Max &&
               other.input == op;
    });
}

} // namespace

/// Keeps the largest error. An error is relative to the largest number of its row, or to the typical number of the
/// whole array where that is larger: a hub then cannot hide errors in small rows, nor a row that cancels invent one.
class Checker::Errors {
public:
    template <class Expected, class Actual>
    void compare(const std::string& what, std::int64_t rows, const Expected& expectedRow, const Actual& actualRow)
    {
        std::vector<std::pair<double, double>> differenceAndSize;
        double typical = 0;
        for (std::int64_t row = 0; row < rows; ++row) {
            const Row expected = expectedRow(row);
            const auto* actual = actualRow(row);
            auto& [difference, size] = differenceAndSize.emplace_back();
            for (std::size_t column = 0; column < expected.size(); ++column) {
                const double apart = std::abs(expected[column] - actual[column]);
                difference = std::max(difference, std::isnan(apart) ? HUGE_VAL : apart);
                size = std::max(size, std::abs(expected[column]));
                typical += std::abs(expected[column]) / static_cast<double>(rows * expected.size());
            }
        }
        // Below this, float32 itself runs out of digits.
        constexpr double smallest = 1e-20;
        for (const auto& [difference, size] : differenceAndSize) {
            const double error = std::isinf(difference) ? difference : difference / std::max({size, typical, smallest});
            if (error > largest || where.empty()) {
                largest = error;
                where = what;
            }
        }
    }

    void compareLoss(double expected, double actual)
    {
        // A loss near zero is a difference of larger numbers, so its error is taken against at least 1.
        const double shifted = actual + 1;
        compare("the loss", 1, [&](std::int64_t) { return Row{expected + 1}; }, [&](std::int64_t) { return &shifted; });
    }

    double largest = 0;
    std::string where;
};

Checker::Checker(const Problem& problem, const Cancellation& cancellation, EdgeIndex wholeUpTo)
    : m_problem(problem), m_cancellation(cancellation), m_sampled(problem.dataset->graph.edgeCount() > wholeUpTo)
{
    const Graph& graph = problem.dataset->graph;
    m_hub =
        std::ranges::max(std::views::iota(0, graph.nodeCount()), {}, [&](NodeId node) { return graph.inDegree(node); });
}

Check Checker::check(const Evidence& evidence)
{
    Errors errors;
    const bool training = m_problem.task == Task::Train;
    std::string method;
    if (m_sampled) {
        checkSamples(evidence, errors);
        method = std::format("{} seeded rows of each operator and the largest hub{} against float64", sampledNodes,
                             training ? ", their gradients, the loss and sample rows of the weights' gradients" : "");
    } else {
        checkWhole(evidence, errors);
        method =
            std::format("the whole output{} against float64", training ? ", the loss and every weight's gradient" : "");
    }
    // Adding a hub's messages one after another in float32 can lose half a unit in the last place with each.
    const double tolerance = 1e-4 + (0x1p-25 * static_cast<double>(m_problem.dataset->graph.inDegree(m_hub)));
    return {.passed = errors.largest <= tolerance,
            .maxError = std::isfinite(errors.largest) ? std::optional(errors.largest) : std::nullopt,
            .tolerance = tolerance,
            .worst = errors.where,
            .method = method};
}

void Checker::checkWhole(const Evidence& evidence, Errors& errors)
{
    if (!m_whole) {
        Evaluator whole(m_problem, m_cancellation);
        whole.storeValues();
        m_whole.emplace(std::move(whole));
    }
    const Evaluator& whole = *m_whole;
    const int output = m_problem.model.output();
    const std::int64_t width = m_problem.model.operators[output].width;
    errors.compare(
        "the output", m_problem.dataset->graph.nodeCount(),
        [&](std::int64_t node) { return whole.value(output, static_cast<NodeId>(node)); },
        [&](std::int64_t node) { return evidence.values[output] + (evidence.positionOf[node] * width); });
    if (m_problem.task == Task::Train) {
        errors.compareLoss(whole.loss(), evidence.loss);
        // Gradients are taken at the variant's own activations. Rounding moves some of those across the kink of a
        // ReLU, and both sides of it are right.
        Evaluator backward(m_problem, m_cancellation, &evidence);
        backward.prepareGradients(true);
        checkParameterGradients(backward, evidence, widestRow, errors);
    }
}

void Checker::checkSamples(const Evidence& evidence, Errors& errors) const
{
    std::vector<NodeId> nodes{m_hub};
    Random random(m_problem.seed, "checked rows");
    std::generate_n(std::back_inserter(nodes), sampledNodes,
                    [&] { return random.below(m_problem.dataset->graph.nodeCount()); });

    Evaluator evaluator(m_problem, m_cancellation, &evidence);
    const bool training = m_problem.task == Task::Train;
    if (training) {
        evaluator.prepareGradients(false);
        errors.compareLoss(evaluator.loss(), evidence.loss);
        checkParameterGradients(evaluator, evidence, sampledWeightRows, errors);
    }
    for (int op = 0; op <= m_problem.model.output(); ++op) {
        m_cancellation.throwIfRequested();
        const Operator& self = m_problem.model.operators[op];
        const auto compare = [&](const std::string& what, const float* held,
                                 Row (Evaluator::*compute)(int, NodeId) const) {
            if (held != nullptr) {
                errors.compare(
                    what, std::ssize(nodes), [&](std::int64_t index) { return (evaluator.*compute)(op, nodes[index]); },
                    [&](std::int64_t index) {
                        return held + (std::int64_t{evidence.positionOf[nodes[index]]} * self.width);
                    });
            }
        };
        compare(self.name, evidence.values[op], &Evaluator::computeValue);
        // Where sources tie for a maximum, any division of its gradient is right.
        if (training && !feedsMaximum(m_problem.model, op)) {
            compare("the gradient at " + self.name, evidence.gradients[op], &Evaluator::computeGradient);
        }
    }
}

void Checker::checkParameterGradients(const Evaluator& evaluator, const Evidence& evidence, int mostRows,
                                      Errors& errors) const
{
    for (int op = 1; op <= m_problem.model.output(); ++op) {
        const int parameter = m_problem.model.operators[op].parameter;
        if (parameter == none) {
            continue;
        }
        const ParameterShape& shape = m_problem.model.parameters[parameter];
        std::vector<int> rows = Random(m_problem.seed, "checked weights").permutation(shape.rows);
        rows.resize(std::min(shape.rows, mostRows));
        const std::vector<Row> expected = evaluator.parameterGradient(op, rows);
        errors.compare(
            "the gradient of " + shape.name, std::ssize(rows), [&](std::int64_t index) { return expected[index]; },
            [&](std::int64_t index) {
                return evidence.parameterGradients[parameter] + (std::int64_t{rows[index]} * shape.columns);
            });
    }
}

} // namespace gnnscope
