#include "engine/reference/checker.h"

#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>

namespace gnnscope {
namespace {

constexpr int sampledRows = 256;
constexpr int sampledWeightRows = 16;
/// Where activations are not seen, rounding tips a few ReLUs unnoticed. Each moves the gradients by one node's share.
constexpr double unseenGradientTolerance = 1e-2;

/// Where inputs tie for a maximum, any division of its gradient is right.
bool feedsMaximum(const Model& model, int op)
{
    return std::ranges::any_of(model.operators, [op](const Operator& other) {
        return other.kind == OperatorKind::Aggregate && other.aggregation.reduction == Reduction::Max &&
               other.input == op;
    });
}

} // namespace

/// An error is relative to the largest number of its row, or to the typical number of the whole array where that is
/// larger: a hub then cannot hide errors in small rows, nor a row that cancels invent one.
class Checker::Errors {
public:
    /// Some gradients are zero but for rounding, such as that of a bias before a batch norm. So an array is also given
    /// a hundredth of the typical number of the largest array in its family.
    enum class Family : std::uint8_t { None, Gradients, WeightGradients };

    template <class Expected, class Actual>
    void compare(const std::string& what, Family family, std::int64_t rows, const Expected& expectedRow,
                 const Actual& actualRow)
    {
        Compared& array = m_arrays.emplace_back(Compared{.what = what, .family = family});
        for (std::int64_t row = 0; row < rows; ++row) {
            const Row expected = expectedRow(row);
            const auto* actual = actualRow(row);
            auto& [difference, size] = array.differenceAndSize.emplace_back();
            for (std::size_t column = 0; column < expected.size(); ++column) {
                const double apart = std::abs(expected[column] - actual[column]);
                difference = std::max(difference, std::isnan(apart) ? HUGE_VAL : apart);
                size = std::max(size, std::abs(expected[column]));
                array.typical += std::abs(expected[column]) / static_cast<double>(rows * expected.size());
            }
        }
    }

    void compareLoss(double expected, double actual)
    {
        // A loss near zero is a difference of larger numbers, so its error is taken against at least 1.
        const double shifted = actual + 1;
        compare(
            "the loss", Family::None, 1, [&](std::int64_t) { return Row{expected + 1}; },
            [&](std::int64_t) { return &shifted; });
    }

    /// And where it lies.
    std::pair<double, std::string> largest() const
    {
        std::pair<double, std::string> worst{-1, ""};
        for (const Compared& array : m_arrays) {
            // Below this, float32 itself runs out of digits.
            double least = std::max(1e-20, array.typical);
            for (const Compared& other : m_arrays) {
                least = std::max(
                    least, array.family != Family::None && other.family == array.family ? other.typical / 100 : 0);
            }
            for (const auto& [difference, size] : array.differenceAndSize) {
                if (const double error = std::isinf(difference) ? difference : difference / std::max(size, least);
                    error > worst.first) {
                    worst = {error, array.what};
                }
            }
        }
        return worst;
    }

private:
    struct Compared {
        std::string what;
        Family family;
        std::vector<std::pair<double, double>> differenceAndSize;
        double typical = 0;
    };

    std::vector<Compared> m_arrays;
};

Checker::Checker(const Problem& problem, const Cancellation& cancellation, EdgeIndex wholeUpTo)
    : m_problem(problem),
      m_cancellation(cancellation),
      m_topology(*problem.dataset),
      m_sampled(problem.dataset->graph.edgeCount() > wholeUpTo)
{
    const Graph& graph = problem.dataset->graph;
    m_hub =
        std::ranges::max(std::views::iota(0, graph.nodeCount()), {}, [&](NodeId node) { return graph.inDegree(node); });
}

Check Checker::check(const Evidence& evidence)
{
    if (evidence.search) {
        return (m_ofSearch ? *m_ofSearch : m_ofSearch.emplace(m_problem, m_cancellation)).check(evidence);
    }
    if (evidence.replay) {
        return (m_ofStream ? *m_ofStream : m_ofStream.emplace(m_problem, m_cancellation, StreamChecker::Extent()))
            .check(evidence);
    }
    if (!evidence.problem) {
        return checkOwn(evidence);
    }
    Check check = Checker(*evidence.problem, m_cancellation).checkOwn(evidence);
    check.method = std::format("for {}, {}", evidence.subject, check.method);
    return check;
}

Check Checker::checkOwn(const Evidence& evidence)
{
    Errors errors;
    const bool training = m_problem.task == Task::Train;
    std::string method = "the whole output against float64";
    double distance = 0;
    if ((m_sampled || evidence.stepByStep) && !evidence.outputRows) {
        checkSamples(evidence, errors);
        method = std::format("{} seeded rows of each operator and the largest hub{} against float64", sampledRows,
                             training ? ", their gradients, the loss and sample rows of the weights' gradients" : "");
    } else {
        checkOutput(evidence, errors);
        if (training && evidence.outputRows) {
            distance = distanceOfGradients(evidence);
            method = std::format("the whole output and the loss against float64, and the weights' gradients, which lie "
                                 "{:.1e} from it in relative L2 norm",
                                 distance);
        } else if (training) {
            // Gradients are taken at the variant's own activations. Rounding moves some of those across the kink of a
            // ReLU, and both sides of it are right.
            Evaluator backward(m_problem, m_topology, m_cancellation, &evidence);
            backward.prepareGradients(true);
            checkParameterGradients(backward, evidence, widestRow, errors);
            method = "the whole output, the loss and every weight's gradient against float64";
        }
    }
    // Adding a hub's messages one after another in float32 can lose half a unit in the last place with each.
    double tolerance =
        1e-4 + evidence.allowance + (0x1p-25 * static_cast<double>(m_problem.dataset->graph.inDegree(m_hub)));
    auto [error, where] = errors.largest();
    if (const double allowed = unseenGradientTolerance + (4 * evidence.allowance);
        error <= tolerance && !(distance <= allowed)) {
        std::tie(error, where, tolerance) = std::tuple(distance, "the weights' gradients", allowed);
    }
    return {.passed = error <= tolerance,
            .maxError = std::isfinite(error) ? std::optional(error) : std::nullopt,
            .tolerance = tolerance,
            .worst = where,
            .method = method};
}

void Checker::checkOutput(const Evidence& evidence, Errors& errors)
{
    if (!m_whole) {
        Evaluator whole(m_problem, m_topology, m_cancellation);
        whole.storeValues();
        m_whole.emplace(std::move(whole));
    }
    const Evaluator& whole = *m_whole;
    const int output = m_problem.model.output();
    const Operator& op = m_problem.model.operators[output];
    errors.compare(
        "the output", Errors::Family::None, evidence.outputRows.value_or(m_problem.rowsIn(op.domain)),
        [&](std::int64_t row) { return whole.value(output, row); },
        [&](std::int64_t row) { return evidence.rowIn(evidence.values[output], op, row); });
    if (m_problem.task == Task::Train) {
        errors.compareLoss(whole.loss(), evidence.loss);
    }
}

double Checker::distanceOfGradients(const Evidence& evidence)
{
    const Model& model = m_problem.model;
    if (m_ownGradients.empty()) {
        Evaluator evaluator(m_problem, m_topology, m_cancellation);
        evaluator.storeValues(true);
        evaluator.prepareGradients(true);
        std::vector<Row> gradients(model.parameters.size());
        for (int op = 1; op <= model.output(); ++op) {
            if (const int parameter = model.operators[op].parameter; parameter != none) {
                std::vector<int> rows(model.parameters[parameter].rows);
                std::iota(rows.begin(), rows.end(), 0);
                std::ranges::copy(evaluator.parameterGradient(op, rows) | std::views::join,
                                  std::back_inserter(gradients[parameter]));
            }
        }
        m_ownGradients = std::move(gradients);
    }
    double apart = 0;
    double length = 1e-40;
    for (std::size_t parameter = 0; parameter < m_ownGradients.size(); ++parameter) {
        for (std::size_t index = 0; index < m_ownGradients[parameter].size(); ++index) {
            apart += std::pow(m_ownGradients[parameter][index] - evidence.parameterGradients[parameter][index], 2);
            length += std::pow(m_ownGradients[parameter][index], 2);
        }
    }
    return std::sqrt(apart / length);
}

void Checker::checkSamples(const Evidence& evidence, Errors& errors) const
{
    Evaluator evaluator(m_problem, m_topology, m_cancellation, &evidence);
    const bool training = m_problem.task == Task::Train;
    if (training) {
        evaluator.prepareGradients(false);
        errors.compareLoss(evaluator.loss(), evidence.loss);
        checkParameterGradients(evaluator, evidence, sampledWeightRows, errors);
    }
    for (int op = 0; op <= m_problem.model.output(); ++op) {
        m_cancellation.throwIfRequested();
        const Operator& self = m_problem.model.operators[op];
        const auto count = static_cast<int>(m_problem.rowsIn(self.domain));
        std::vector<int> rows(self.domain == Domain::Nodes ? 1 : 0, m_hub);
        Random random(m_problem.seed, "checked rows");
        std::generate_n(std::back_inserter(rows), count > 0 ? sampledRows : 0, [&] { return random.below(count); });
        const auto compare = [&](const std::string& what, Errors::Family family, const float* held,
                                 Row (Evaluator::*compute)(int, std::int64_t) const) {
            if (held != nullptr) {
                errors.compare(
                    what, family, std::ssize(rows),
                    [&](std::int64_t index) { return (evaluator.*compute)(op, rows[index]); },
                    [&](std::int64_t index) { return evidence.rowIn(held, self, rows[index]); });
            }
        };
        compare(self.name, Errors::Family::None, evidence.values[op], &Evaluator::computeValue);
        if (training && !feedsMaximum(m_problem.model, op)) {
            compare("the gradient at " + self.name, Errors::Family::Gradients, evidence.gradients[op],
                    &Evaluator::computeGradient);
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
            "the gradient of " + shape.name, Errors::Family::WeightGradients, std::ssize(rows),
            [&](std::int64_t index) { return expected[index]; },
            [&](std::int64_t index) {
                return evidence.parameterGradients[parameter] + (std::int64_t{rows[index]} * shape.columns);
            });
    }
}

} // namespace gnnscope
