#include "engine/reference/stream_checker.h"

#include "engine/reference/stream_evaluator.h"
#include "support/quantities.h"

#include <format>

namespace gnnscope {
namespace {

constexpr double tolerance = 1e-4;
/// Rounding may take a number this near to a kink across it, and both sides are right. So such a link is left out of
/// the loss whose gradients are compared.
constexpr double safeFromKink = 5e-6;

template <class Number>
double largestOf(const std::vector<Number>& numbers)
{
    double largest = 0;
    for (const double number : numbers) {
        largest = std::max(largest, std::isnan(number) ? HUGE_VAL : std::abs(number));
    }
    return largest;
}

} // namespace

StreamChecker::StreamChecker(const Problem& problem, const Cancellation& cancellation, const Extent& extent)
    : m_problem(problem),
      m_events(static_cast<EventId>(
          std::min<std::int64_t>(problem.stream->count(), std::int64_t{extent.batches} * problem.eventsInBatch)))
{
    StreamEvaluator evaluator(problem);
    EventId first = 0;
    for (; m_events - first > problem.eventsInBatch; first += problem.eventsInBatch) {
        cancellation.throwIfRequested();
        evaluator.write(first, problem.eventsInBatch);
    }
    const int count = m_events - first;
    std::vector<int> links = Random(problem.seed, "checked links").permutation(2 * count);
    links.resize(std::min(2 * count, extent.links));
    std::vector<float> labels(2 * static_cast<std::size_t>(count), NAN);
    double terms = 0;
    for (const int link : links) {
        cancellation.throwIfRequested();
        const EventId event = first + (link % count);
        const bool negative = link >= count;
        RowTape::Cell* cell = evaluator.score(event, negative);
        const double score = m_scores[(2 * static_cast<std::size_t>(event)) + (negative ? 1 : 0)] = cell->value[0];
        if (problem.task == Task::Train && evaluator.tape.nearestKink > safeFromKink) {
            labels[link] = negative ? 0 : 1;
            m_loss += std::max(score, 0.0) - (score * labels[link]) + std::log1p(std::exp(-std::abs(score)));
            cell->give({sigmoid(score) - labels[link]});
            evaluator.tape.runBackward();
            ++terms;
        }
    }
    if (terms > 0) {
        m_labels = labels;
        m_loss /= terms;
        for (const Row& sum : evaluator.tape.gradients) {
            m_gradients.push_back(rowOf(sum.size(), [&](std::size_t place) { return sum[place] / terms; }));
        }
    }
}

Check StreamChecker::check(const Evidence& evidence) const
{
    const StreamEvidence found = evidence.replay(m_events, m_labels);
    std::pair<double, std::string> worst{0, "the scores"};
    const auto note = [&](double apart, double size, const std::string& where) {
        worst = std::max(worst, {std::isnan(apart) ? HUGE_VAL : apart / size, where});
    };
    // A score is a logit, so one near zero is no more exact than the others.
    for (const auto& [place, score] : m_scores) {
        note(std::abs(found.scores[place] - score), std::max(1.0, std::abs(score)), "the scores");
    }
    if (!m_labels.empty()) {
        note(std::abs(found.loss - m_loss), 1 + m_loss, "the loss");
    }
    // Some gradients are zero but for rounding. Those of frequencies are as large as ages, and are no measure for that.
    const std::vector<ParameterShape>& shapes = m_problem.model.parameters;
    double least = 1e-20;
    for (std::size_t index = 0; index < m_gradients.size(); ++index) {
        least = std::max(
            least, shapes[index].role == ParameterShape::Role::Frequency ? 0 : largestOf(m_gradients[index]) / 100);
    }
    const double longest = std::max(1.0, m_problem.stream->between(0, m_problem.stream->timeOf(m_events - 1)));
    for (std::size_t index = 0; index < m_gradients.size(); ++index) {
        Row apart = m_gradients[index];
        addScaled(apart, -1, found.gradients[index].data());
        note(largestOf(apart),
             std::max(largestOf(m_gradients[index]),
                      least * (shapes[index].role == ParameterShape::Role::Frequency ? longest : 1)),
             "the gradient of " + shapes[index].key);
    }
    return {.passed = worst.first <= tolerance,
            .maxError = std::isfinite(worst.first) ? std::optional(worst.first) : std::nullopt,
            .tolerance = tolerance,
            .worst = worst.second,
            .method = std::format("{} of the batch that ends at event {}{} against float64",
                                  formatCount(std::ssize(m_scores), "seeded link"), formatCount(m_events),
                                  m_labels.empty() ? "" : ", their loss and every weight's gradient")};
}

} // namespace gnnscope
