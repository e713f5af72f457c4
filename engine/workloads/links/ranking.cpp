#include "engine/workloads/links/ranking.h"

#include "support/parallel.h"
#include "support/quantities.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>

namespace gnnscope {
namespace {

/// Which node is the other end of a link?
struct Question {
    int relation = 0;
    bool asksForFirst = false;
    NodeId given = 0;
    NodeId answer = 0;

    std::tuple<int, bool, NodeId> withoutAnswer() const { return {relation, asksForFirst, given}; }
    auto operator<=>(const Question&) const = default;
};

std::vector<Question> questionsOf(const Pairs& pairs, bool atBothEnds)
{
    std::vector<Question> questions;
    for (std::int64_t pair = 0; pair < pairs.linkedCount(); ++pair) {
        questions.push_back({pairs.relation(pair), false, pairs.firsts[pair], pairs.seconds[pair]});
        if (atBothEnds) {
            questions.push_back({pairs.relation(pair), true, pairs.seconds[pair], pairs.firsts[pair]});
        }
    }
    return questions;
}

/// Of every part, sorted.
std::vector<Question> trueAnswersOf(const Objective& objective)
{
    std::vector<Question> all;
    for (const Part part : {Part::Training, Part::Validation, Part::Test}) {
        for (const Question& question : questionsOf(objective.pairsOf(part), objective.links.ofTriples)) {
            all.push_back(question);
            if (objective.links.symmetric[question.relation]) {
                all.push_back({question.relation, question.asksForFirst, question.answer, question.given});
            }
        }
    }
    std::ranges::sort(all);
    return all;
}

/// Answers questions that ask for the same end and the same node type.
class CandidateRanker {
public:
    /// The candidates ascend.
    CandidateRanker(const LinkScorer& scorer, std::vector<NodeId> candidates, bool areFirsts,
                    std::span<const Question> trueAnswers)
        : m_scorer(scorer), m_candidates(std::move(candidates)), m_trueAnswers(trueAnswers)
    {
        for (const NodeId node : m_candidates) {
            std::ranges::copy(scorer.candidate(node, !areFirsts), std::back_inserter(m_rows));
        }
    }

    /// With `skipsGiven`, a node is no candidate for a link with itself.
    Ranking rank(std::span<const Question> questions, bool skipsGiven) const
    {
        constexpr std::size_t candidatesAtOnce = 1024;
        const std::size_t count = questions.size();
        const std::size_t width = m_scorer.width();
        std::vector<float> queries;
        std::vector<float> answers;
        for (const Question& question : questions) {
            m_scorer.appendQuery(question.given, question.relation, question.asksForFirst, queries);
            std::ranges::copy(m_scorer.candidate(question.answer, !question.asksForFirst), std::back_inserter(answers));
        }
        // The true scores take the same arithmetic as the others, so that ties are exact.
        std::vector<float> scores(std::max(candidatesAtOnce, count) * count);
        m_scorer.scoreAll(answers, queries, scores.data());
        std::vector<float> truths(count);
        for (std::size_t index = 0; index < count; ++index) {
            truths[index] = scores[(index * count) + index];
        }

        const std::vector<std::size_t> filtered = filteredPlaces(questions, skipsGiven);
        auto nextFiltered = filtered.begin();
        std::vector<int> above(count);
        std::vector<int> tied(count);
        for (std::size_t first = 0; first < m_candidates.size(); first += candidatesAtOnce) {
            const std::size_t rows = std::min(candidatesAtOnce, m_candidates.size() - first);
            m_scorer.scoreAll(std::span(m_rows).subspan(first * width, rows * width), queries, scores.data());
            for (; nextFiltered != filtered.end() && *nextFiltered < (first + rows) * count; ++nextFiltered) {
                scores[*nextFiltered - (first * count)] = NAN;
            }
            for (std::size_t row = 0; row < rows; ++row) {
                countRivals(&scores[row * count], truths, above.data(), tied.data());
            }
        }
        Ranking ranking;
        for (std::size_t index = 0; index < count; ++index) {
            ranking.add(std::isfinite(truths[index]) ? above[index] : std::ssize(m_candidates), tied[index]);
        }
        return ranking;
    }

private:
    static void countRivals(const float* scores, std::span<const float> truths, int* above, int* tied)
    {
#pragma omp simd
        for (std::size_t index = 0; index < truths.size(); ++index) {
            above[index] += scores[index] > truths[index] ? 1 : 0;
            tied[index] += scores[index] == truths[index] ? 1 : 0;
        }
    }

    /// In the matrix of candidates by questions, ascending.
    std::vector<std::size_t> filteredPlaces(std::span<const Question> questions, bool skipsGiven) const
    {
        std::vector<std::size_t> places;
        for (std::size_t index = 0; index < questions.size(); ++index) {
            const auto leaveOut = [&](NodeId node) {
                if (const auto found = std::ranges::lower_bound(m_candidates, node);
                    found != m_candidates.end() && *found == node) {
                    places.push_back(((found - m_candidates.begin()) * questions.size()) + index);
                }
            };
            std::ranges::for_each(
                std::ranges::equal_range(m_trueAnswers, questions[index].withoutAnswer(), {}, &Question::withoutAnswer),
                leaveOut, &Question::answer);
            if (skipsGiven) {
                leaveOut(questions[index].given);
            }
        }
        std::ranges::sort(places);
        return places;
    }

    const LinkScorer& m_scorer;
    std::vector<NodeId> m_candidates;
    std::vector<float> m_rows;
    std::span<const Question> m_trueAnswers;
};

constexpr int mostSeededCandidates = 1000;

std::vector<NodeId> candidatesOfType(const Problem& problem, int type)
{
    const Types& types = problem.dataset->types;
    const NodeId first = types.empty() ? 0 : types.ofNodes[type].first;
    std::vector<NodeId> nodes =
        Random(problem.seed, "candidates")
            .permutation(types.empty() ? problem.dataset->graph.nodeCount() : types.ofNodes[type].count);
    if (!problem.objective.links.ofTriples) {
        nodes.resize(std::min<std::size_t>(nodes.size(), mostSeededCandidates));
    }
    std::ranges::for_each(nodes, [&](NodeId& node) { node += first; });
    std::ranges::sort(nodes);
    return nodes;
}

Ranking rankAgainstNodes(const Problem& problem, const LinkScorer& scorer, Part part, const Cancellation& cancellation)
{
    constexpr int questionsAtOnce = 128;
    const Objective& objective = problem.objective;
    const std::vector<int>& typeOfNode = problem.dataset->types.ofEachNode;
    std::map<std::pair<int, bool>, std::vector<Question>> alike;
    for (const Question& question : questionsOf(objective.pairsOf(part), objective.links.ofTriples)) {
        alike[{typeOfNode.empty() ? 0 : typeOfNode[question.answer], question.asksForFirst}].push_back(question);
    }
    const std::vector<Question> trueAnswers = trueAnswersOf(objective);
    Ranking all{.method = objective.links.ofTriples
                              ? "Each triple is ranked twice, against all nodes in place of its head and of its tail, "
                                "without those that make a true triple."
                              : std::format("Each link is ranked against up to {} seeded nodes in place of its target, "
                                            "without those that make a true link.",
                                            formatCount(mostSeededCandidates))};
    for (const auto& [kind, questions] : alike) {
        const CandidateRanker ranker(scorer, candidatesOfType(problem, kind.first), kind.second, trueAnswers);
        std::vector<Ranking> blocks((questions.size() + questionsAtOnce - 1) / questionsAtOnce);
        parallelFor(static_cast<int>(blocks.size()), problem.threads, [&](int block) {
            cancellation.throwIfRequested();
            const std::span rest = std::span(questions).subspan(static_cast<std::size_t>(block) * questionsAtOnce);
            blocks[block] = ranker.rank(rest.first(std::min<std::size_t>(rest.size(), questionsAtOnce)),
                                        !objective.links.ofTriples);
        });
        for (const Ranking& block : blocks) {
            all.ranks.insert(all.ranks.end(), block.ranks.begin(), block.ranks.end());
        }
    }
    return all;
}

Ranking rankAgainstGiven(const EdgeList& links, const GivenNegatives& given, const LinkScorer& scorer)
{
    const auto scoresOf = [&](const EdgeList& pairs) {
        return scorer.scoresOf({pairs.sources, pairs.targets, std::vector<float>(pairs.count())});
    };
    const std::vector<float> truths = scoresOf(links);
    std::vector<float> rivals = scoresOf(given.pairs);
    // A score that is no number counts against the model.
    std::ranges::replace_if(rivals, [](float score) { return std::isnan(score); }, INFINITY);
    const std::size_t each = given.forEachLink > 0 ? given.forEachLink : rivals.size();
    for (std::size_t first = 0; first < rivals.size(); first += each) {
        std::ranges::sort(std::span(rivals).subspan(first, each));
    }
    Ranking ranking{.method = std::format("Each link is ranked against the data's own {}.",
                                          formatCount(static_cast<std::int64_t>(each), "negative"))};
    for (std::size_t link = 0; link < truths.size(); ++link) {
        const std::span own = std::span(rivals).subspan(link * given.forEachLink, each);
        const auto tied = std::ranges::equal_range(own, std::isnan(truths[link]) ? -INFINITY : truths[link]);
        ranking.add(own.end() - tied.end(), std::ssize(tied));
    }
    return ranking;
}

} // namespace

std::optional<double> Ranking::meanReciprocalRank() const
{
    const double sum =
        std::transform_reduce(ranks.begin(), ranks.end(), 0.0, std::plus(), [](double rank) { return 1 / rank; });
    return ranks.empty() ? std::nullopt : std::optional(sum / static_cast<double>(ranks.size()));
}

std::optional<double> Ranking::hitsAt(int rank) const
{
    const auto hits = static_cast<double>(std::ranges::count_if(ranks, [rank](double own) { return own <= rank; }));
    return ranks.empty() ? std::nullopt : std::optional(hits / static_cast<double>(ranks.size()));
}

Ranking rankLinks(const Problem& problem, const LinkScorer& scorer, Part part, const Cancellation& cancellation)
{
    const std::size_t heldOut = part == Part::Test ? 1 : 0;
    const GivenNegatives& given = problem.dataset->heldOutNegatives.at(heldOut);
    return given.pairs.count() > 0 ? rankAgainstGiven(problem.dataset->heldOutLinks.at(heldOut), given, scorer)
                                   : rankAgainstNodes(problem, scorer, part, cancellation);
}

} // namespace gnnscope
