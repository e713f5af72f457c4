#include "engine/reference/stream_checker.h"

#include "engine/reference/stream_evaluator.h"
#include "support/quantities.h"

#include <format>

namespace gnnscope {
namespace {

constexpr double streamTolerance = 1e-4;
constexpr int earlyBatches = 6;
constexpr int checkedLinks = 24;
/// Rounding may take a number this near to a kink across it, and both sides are right. So such a link is left out of
/// the loss whose gradients are compared.
constexpr double safeFromKink = 5e-6;

/// Seeded ones of a batch's events and negatives, with the first and the last of both.
std::set<int> linksToCheck(int events, std::uint64_t seed)
{
    std::set<int> links{0, events - 1, events, (2 * events) - 1};
    for (const int link : Random(seed, "checked links").permutation(2 * events)) {
        if (std::ssize(links) < checkedLinks) {
            links.insert(link);
        }
    }
    return links;
}

} // namespace

StreamChecker::StreamChecker(const Problem& problem, const Cancellation& cancellation)
    : m_problem(problem),
      m_cancellation(cancellation),
      m_early{.end = static_cast<EventId>(
                  std::min<std::int64_t>(problem.stream->count(), std::int64_t{earlyBatches} * problem.eventsInBatch))},
      m_ofEarly(evaluate(m_early, Rounding(), nullptr))
{
}

StreamChecker::Expected StreamChecker::evaluate(const Stretch& stretch, const Rounding& rounding,
                                                const std::vector<float>* labels) const
{
    StreamEvaluator evaluator(m_problem, rounding);
    evaluator.adopt(stretch.stores);
    EventId first = stretch.first;
    for (; stretch.end - first > m_problem.eventsInBatch; first += m_problem.eventsInBatch) {
        m_cancellation.throwIfRequested();
        evaluator.write(first, m_problem.eventsInBatch);
    }
    const int count = stretch.end - first;
    Expected expected{.labels = std::vector<float>(2 * static_cast<std::size_t>(count), NAN)};
    double terms = 0;
    for (const int link : linksToCheck(count, m_problem.seed)) {
        m_cancellation.throwIfRequested();
        const EventId event = first + (link % count);
        const bool negative = link >= count;
        RowTape::Cell* cell = evaluator.score(event, negative);
        const double score = cell->value[0];
        expected.scores[(2 * static_cast<std::size_t>(event)) + (negative ? 1 : 0)] = score;
        const bool inLoss = labels != nullptr
                                ? !labels->empty() && !std::isnan((*labels)[link])
                                : m_problem.task == Task::Train && evaluator.tape.nearestKink > safeFromKink;
        if (inLoss) {
            const double label = expected.labels[link] = negative ? 0 : 1;
            expected.loss += std::max(score, 0.0) - (score * label) + std::log1p(std::exp(-std::abs(score)));
            cell->give({rounding.disturbed(sigmoid(score), 0) - label});
            evaluator.tape.runBackward();
            ++terms;
        }
    }
    if (terms == 0) {
        expected.labels.clear();
        return expected;
    }
    expected.loss /= terms;
    for (const Row& sum : evaluator.tape.gradients) {
        expected.gradients.push_back(rowOf(sum.size(), [&](std::size_t place) { return sum[place] / terms; }));
    }
    return expected;
}

std::vector<Claim> StreamChecker::claimsOf(const Stretch& stretch, const Expected& expected,
                                           const StreamEvidence& found) const
{
    const std::string where = std::format(" at event {}", formatCount(stretch.end));
    // A score is a logit, so one near zero is no more exact than the others.
    Claim scores{.what = "the scores" + where, .found = {Row()}, .leastSize = 1};
    for (const auto& [place, score] : expected.scores) {
        scores.expected.push_back(score);
        scores.found.front().push_back(found.scores[place]);
    }
    std::vector<Claim> claims{scores};
    if (!expected.labels.empty()) {
        claims.push_back(
            {.what = "the loss" + where, .expected = {expected.loss}, .found = {{found.loss}}, .leastSize = 1});
    }
    for (std::size_t index = 0; index < expected.gradients.size(); ++index) {
        const std::vector<float>& gradient = found.gradients[index];
        claims.push_back({.what = "the gradient of " + m_problem.model.parameters[index].key + where,
                          .width = gradient.size(),
                          .expected = expected.gradients[index],
                          .found = {{gradient.begin(), gradient.end()}}});
    }
    return claims;
}

void StreamChecker::hear(const Stretch& stretch, const Expected& exact, const StreamEvidence& found, Judge& judge) const
{
    judge.hear(
        [&](const Rounding& rounding) {
            return claimsOf(stretch, rounding.exact() ? exact : evaluate(stretch, rounding, &exact.labels), found);
        },
        Judge::Kinks::MayTip);
}

Check StreamChecker::check(const Evidence& evidence) const
{
    Judge judge(streamTolerance, evidence.habits);
    hear(m_early, m_ofEarly, evidence.replay({m_early.end, m_ofEarly.labels}), judge);
    std::string batches = "the batch that ends at event " + formatCount(m_early.end);

    if (const EventId end = m_problem.stream->count(); end > m_early.end) {
        const EventId lastBatch = (end - 1) / m_problem.eventsInBatch * m_problem.eventsInBatch;
        Stretch late{.first = lastBatch - m_problem.eventsInBatch, .end = end};
        // Which links are clear of every kink depends on the stores, so gradients then take a second replay.
        std::optional<StreamEvidence> found;
        if (!m_problem.model.temporal.value_or(Temporal()).stores.empty()) {
            late.stores = found.emplace(evidence.replay({.events = end, .storesBefore = late.first})).stores;
        }
        const Expected expected = evaluate(late, Rounding(), nullptr);
        if (!found || !expected.labels.empty()) {
            found = evidence.replay({end, expected.labels});
        }
        hear(late, expected, *found, judge);
        batches =
            std::format("each of the batches that end at events {} and {}", formatCount(m_early.end), formatCount(end));
    }
    return judge.verdict(std::format("{} of {}{} against float64", formatCount(std::ssize(m_ofEarly.scores), "link"),
                                     batches,
                                     m_ofEarly.labels.empty() ? "" : ", their loss and every weight's gradient"));
}

} // namespace gnnscope
