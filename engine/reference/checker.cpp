#include "engine/reference/checker.h"

#include "engine/reference/checked_rows.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>

namespace gnnscope {
namespace {

constexpr double usualTolerance = 1e-4;
constexpr int sampledWeightRows = 16;

/// Where inputs tie for a maximum, any division of its gradient is right.
bool feedsMaximum(const Model& model, int op)
{
    return std::ranges::any_of(model.operators, [op](const Operator& other) {
        return other.kind == OperatorKind::Aggregate && isExtreme(other.aggregation.reduction) && other.input == op;
    });
}

/// Seeded ones, with the first and the last.
std::vector<int> checkedWeightRows(const Problem& problem, int parameter, int mostRows)
{
    const int count = problem.model.parameters[parameter].rows;
    std::vector<int> rows = Random(problem.seed, "checked weights").permutation(count);
    if (count > mostRows) {
        rows.resize(mostRows);
        rows.front() = 0;
        rows.back() = count - 1;
    }
    return rows;
}

/// The arrays of that operator's values: the watched pass's, and for the output the timed pass's too.
std::vector<const float*> valuesHeld(const Evidence& evidence, int op)
{
    std::vector<const float*> held{evidence.values[op]};
    if (evidence.timed && op == std::ssize(evidence.values) - 1) {
        held.push_back(evidence.timed->output.data());
    }
    return held;
}

template <class Rows, class Expected>
Claim claimOfRows(std::string what, const Operator& op, const Rows& rows, const Expected& expectedRow,
                  const Evidence& evidence, const std::vector<const float*>& held)
{
    Claim claim{.what = std::move(what), .width = static_cast<std::size_t>(op.width)};
    claim.found.resize(held.size());
    for (const std::int64_t row : rows) {
        std::ranges::copy(expectedRow(row), std::back_inserter(claim.expected));
        for (std::size_t pass = 0; pass < held.size(); ++pass) {
            std::copy_n(evidence.rowIn(held[pass], op, row), op.width, std::back_inserter(claim.found[pass]));
        }
    }
    return claim;
}

Claim claimOfLoss(double expected, const Evidence& evidence)
{
    // A loss near zero is a difference of larger numbers.
    return {.what = "the loss",
            .expected = {expected},
            .found = {{evidence.loss}, {evidence.timed ? evidence.timed->loss : evidence.loss}},
            .leastSize = 1};
}

/// Of all the claims together, relative to their length.
double distanceOf(const std::vector<Claim>& claims)
{
    double apart = 0;
    double length = 1e-40;
    for (const Claim& claim : claims) {
        for (std::size_t index = 0; index < claim.expected.size(); ++index) {
            for (const std::vector<double>& found : claim.found) {
                apart += std::pow(claim.expected[index] - found[index], 2);
                length += std::pow(claim.expected[index], 2);
            }
        }
    }
    return std::sqrt(apart / length);
}

} // namespace

Checker::Checker(const Problem& problem, const Cancellation& cancellation, EdgeIndex wholeUpTo)
    : m_problem(problem),
      m_cancellation(cancellation),
      m_topology(*problem.dataset, problem.model.sizes),
      m_sampled(problem.dataset->graph.edgeCount() > wholeUpTo)
{
}

Check Checker::check(const Evidence& evidence)
{
    if (evidence.ownCheck) {
        return *evidence.ownCheck;
    }
    if (evidence.search) {
        return (m_ofSearch ? *m_ofSearch : m_ofSearch.emplace(m_problem, m_cancellation)).check(evidence);
    }
    if (evidence.replay) {
        return (m_ofStream ? *m_ofStream : m_ofStream.emplace(m_problem, m_cancellation)).check(evidence);
    }
    if (!evidence.problem) {
        return checkOwn(evidence);
    }
    // The reference has rows only for the pairs that the model needs.
    std::optional<Problem> compact;
    if (evidence.problem->everyPair) {
        compact.emplace(*evidence.problem).everyPair = false;
        compact->countRows();
    }
    Check check = Checker(compact ? *compact : *evidence.problem, m_cancellation).checkOwn(evidence);
    check.method = std::format("for {}, {}", evidence.subject, check.method);
    return check;
}

Check Checker::checkOwn(const Evidence& evidence)
{
    Judge judge(usualTolerance + evidence.allowance, evidence.habits);
    const bool training = m_problem.task == Task::Train;
    const bool hidesKinks = evidence.hidesKinks || m_problem.objective.links.decoder == Decoder::Mlp;
    const Judge::Kinks kinks = training && hidesKinks ? Judge::Kinks::MayTip : Judge::Kinks::Settled;
    if (training && evidence.timed) {
        judge.hear([&](const Rounding& rounding) { return claimsOfUpdate(*evidence.timed, rounding); });
    }
    if ((m_sampled || evidence.stepByStep) && !evidence.outputRows) {
        judge.hear([&](const Rounding& rounding) { return claimsOfSamples(evidence, rounding); }, kinks);
        return judge.verdict(std::format(
            "{} seeded rows of each operator, its first and last, the largest hub and the rows where tasks meet{} "
            "against float64",
            seededCheckedRows,
            training ? ", their gradients, the loss and sample rows of the weights' gradients" : ""));
    }
    judge.hear([&](const Rounding& rounding) { return claimsOfOutput(evidence, rounding); });
    if (!training) {
        return judge.verdict("the whole output against float64");
    }
    if (evidence.parameterGradients.empty()) {
        return judge.verdict("the whole output and the loss against float64");
    }
    if (evidence.outputRows) {
        const std::string method = checkUnseenGradients(evidence, judge);
        return judge.verdict(method);
    }
    // Rounding moves some activations across the kink of a ReLU, and both sides of it are right.
    judge.hear(
        [&](const Rounding& rounding) {
            return claimsOfWeightGradients(allWeightGradients(&evidence, rounding), evidence, widestRow);
        },
        kinks);
    return judge.verdict("the whole output, the loss and every weight's gradient against float64");
}

std::string Checker::checkUnseenGradients(const Evidence& evidence, Judge& judge)
{
    // On a larger graph, rounding nearly always tips some ReLUs, and the trials that would show it take long.
    constexpr std::int64_t mostRowsForTrials = 20'000;
    constexpr double mostDistance = 1e-2;
    if (m_ownGradients.empty()) {
        m_ownGradients = allWeightGradients(nullptr, Rounding());
    }
    if (m_problem.rowsIn(Domain::LoopedEdges) > mostRowsForTrials) {
        const double distance = distanceOf(claimsOfWeightGradients(m_ownGradients, evidence, widestRow));
        if (distance <= mostDistance + (4 * evidence.allowance)) {
            return std::format("the whole output and the loss against float64, and the weights' gradients, which lie "
                               "{:.1e} from it in relative L2 norm",
                               distance);
        }
    }
    judge.hear(
        [&](const Rounding& rounding) {
            return claimsOfWeightGradients(rounding.exact() ? m_ownGradients : allWeightGradients(nullptr, rounding),
                                           evidence, widestRow);
        },
        Judge::Kinks::MayTip);
    return "the whole output, the loss and every weight's gradient against float64";
}

std::vector<Claim> Checker::claimsOfOutput(const Evidence& evidence, const Rounding& rounding)
{
    std::optional<Evaluator> trial;
    std::optional<Evaluator>& whole = rounding.exact() ? m_whole : trial;
    if (!whole) {
        Evaluator evaluator(m_problem, m_topology, m_cancellation, nullptr, rounding);
        evaluator.storeValues();
        whole.emplace(std::move(evaluator));
    }
    const int output = m_problem.model.output();
    const Operator& op = m_problem.model.operators[output];
    std::vector<Claim> claims;
    claims.push_back(claimOfRows(
        "the output", op, std::views::iota(std::int64_t{0}, evidence.outputRows.value_or(m_problem.rowsIn(op.domain))),
        [&](std::int64_t row) { return whole->value(output, row); }, evidence, valuesHeld(evidence, output)));
    if (m_problem.task == Task::Train) {
        claims.push_back(claimOfLoss(whole->loss(), evidence));
    }
    return claims;
}

std::vector<Claim> Checker::claimsOfSamples(const Evidence& evidence, const Rounding& rounding) const
{
    Evaluator evaluator(m_problem, m_topology, m_cancellation, &evidence, rounding);
    const Model& model = m_problem.model;
    const bool training = m_problem.task == Task::Train;
    std::vector<Claim> claims;
    if (training) {
        evaluator.prepareGradients(false);
        claims = claimsOfWeightGradients(weightGradients(evaluator, sampledWeightRows), evidence, sampledWeightRows);
        claims.push_back(claimOfLoss(evaluator.loss(), evidence));
    }
    std::map<Domain, std::vector<std::int64_t>> rowsByDomain;
    for (int op = 0; op <= model.output(); ++op) {
        m_cancellation.throwIfRequested();
        const Operator& self = model.operators[op];
        if (!rowsByDomain.contains(self.domain)) {
            rowsByDomain[self.domain] = checkedRows(m_problem, self.domain, evidence);
        }
        std::vector<std::int64_t> rows = rowsByDomain[self.domain];
        if (op == model.output()) {
            std::ranges::copy(rowsWherePassesDiffer(m_problem, evidence), std::back_inserter(rows));
        }
        if (evidence.values[op] != nullptr) {
            claims.push_back(claimOfRows(
                self.name, self, rows, [&](std::int64_t row) { return evaluator.computeValue(op, row); }, evidence,
                valuesHeld(evidence, op)));
        }
        if (training && evidence.gradients[op] != nullptr && !feedsMaximum(model, op)) {
            claims.push_back(claimOfRows("the gradient at " + self.name, self, rows,
                                         [&](std::int64_t row) { return evaluator.computeGradient(op, row); }, evidence,
                                         {evidence.gradients[op]}));
        }
    }
    return claims;
}

std::vector<Row> Checker::weightGradients(const Evaluator& evaluator, int mostRows) const
{
    std::vector<std::vector<int>> rows(m_problem.model.parameters.size());
    for (int parameter = 0; parameter < std::ssize(rows); ++parameter) {
        rows[parameter] = checkedWeightRows(m_problem, parameter, mostRows);
    }
    return evaluator.parameterGradients(rows);
}

std::vector<Row> Checker::allWeightGradients(const Evidence* evidence, const Rounding& rounding) const
{
    Evaluator evaluator(m_problem, m_topology, m_cancellation, evidence, rounding);
    if (evidence == nullptr) {
        evaluator.storeValues(true);
    }
    evaluator.prepareGradients(true);
    return weightGradients(evaluator, widestRow);
}

std::vector<Claim> Checker::claimsOfWeightGradients(const std::vector<Row>& expected, const Evidence& evidence,
                                                    int mostRows) const
{
    std::vector<Claim> claims;
    for (int parameter = 0; parameter < std::ssize(expected); ++parameter) {
        const ParameterShape& shape = m_problem.model.parameters[parameter];
        if (!shape.trained()) {
            continue;
        }
        Claim& claim = claims.emplace_back(Claim{.what = "the gradient of " + shape.name,
                                                 .width = static_cast<std::size_t>(shape.columns),
                                                 .expected = expected[parameter]});
        std::vector<const float*> held{evidence.parameterGradients[parameter]};
        if (evidence.timed) {
            held.push_back(evidence.timed->gradients[parameter].data());
        }
        for (const float* gradient : held) {
            std::vector<double>& found = claim.found.emplace_back();
            for (const std::int64_t row : checkedWeightRows(m_problem, parameter, mostRows)) {
                std::copy_n(gradient + (row * shape.columns), shape.columns, std::back_inserter(found));
            }
        }
    }
    return claims;
}

/// Adam's first step, from the variant's own gradients. Its moments are then the gradient and its square.
std::vector<Claim> Checker::claimsOfUpdate(const TimedPass& timed, const Rounding& rounding) const
{
    constexpr double adamEpsilon = 1e-8;
    std::vector<Claim> claims;
    for (std::size_t parameter = 0; parameter < timed.gradients.size(); ++parameter) {
        const ParameterShape& shape = m_problem.model.parameters[parameter];
        if (!shape.trained()) {
            continue;
        }
        const std::vector<float>& before = m_problem.weights[parameter];
        const std::vector<float>& after = timed.updatedWeights[parameter];
        const auto updated = [&](std::size_t index) {
            const double slope =
                timed.gradients[parameter][index] + rounding.disturbed(m_problem.weightDecay * before[index], 0);
            return before[index] - (m_problem.learningRate * slope / (std::abs(slope) + adamEpsilon));
        };
        claims.push_back({.what = "the update of " + shape.name,
                          .width = static_cast<std::size_t>(shape.columns),
                          .expected = rowOf(before.size(), updated),
                          .found = {{after.begin(), after.end()}},
                          .leastSize = m_problem.learningRate});
    }
    return claims;
}

} // namespace gnnscope
