#pragma once

#include "engine/ir/flow.h"
#include "engine/plan/problem.h"
#include "engine/plan/store_state.h"
#include "engine/reference/rounding.h"

#include <functional>
#include <memory>
#include <set>
#include <vector>

namespace gnnscope {

/// What the check asks a variant of a temporal model to do, at its first weights.
struct Replay {
    EventId events = 0; ///< to score, from the start of the stream
    /// Of the last batch's links, NaN for those to leave out. With them, it also gives their loss and its gradients.
    std::vector<float> labels;
    EventId storesBefore = none; ///< the first event of a batch, before which it copies its stores
};

struct StreamEvidence {
    std::vector<float> scores; ///< of each event, and then of its negative
    double loss = 0;
    Weights gradients;
    std::vector<StoreState> stores;
};

/// By node, in the file's order. Both are -1 where it was not reached.
struct SearchEvidence {
    std::vector<std::int32_t> depths;
    std::vector<NodeId> parents;
};

/// The results of a pass that ran just as a timed one does, but for dropout. It frees, reuses and overwrites buffers
/// where a watched pass must keep them.
struct TimedPass {
    std::vector<float> output;
    // Only in training, and by parameter.
    double loss = 0;
    Weights gradients;
    Weights updatedWeights;
};

/// What a variant computed in one watched pass with dropout off, for the check.
struct Evidence {
    /// The variant's row for each of the file's, by Domain. An empty one means the same order.
    std::array<std::vector<NodeId>, domainCount> positions;
    std::vector<const float*> values; ///< by operator; null where the variant never holds that value
    /// With this, only that many rows of the output are held, as from a framework or for a batch's seeds.
    std::optional<std::int64_t> outputRows;

    std::shared_ptr<const Problem> problem; ///< what it answers, if not the workload: a batch, or a changed model
    std::string subject;                    ///< that problem in words
    bool stepByStep = false;                ///< whether rounding could change a choice that later operators build on
    double allowance = 0;                   ///< of error, declared for a lower precision
    Rounding::Habits habits;
    /// Where one task ended and the next began, by the number of rows that were shared out.
    std::map<std::int64_t, std::set<std::int64_t>> taskCuts;
    std::optional<TimedPass> timed; ///< absent where the watched pass is the timed one, as in a framework

    /// Where there is no model of ours to compare with: what a module found against itself in float64.
    std::optional<Check> ownCheck;

    // Only in training.
    std::vector<const float*> gradients;          ///< likewise
    std::vector<const float*> parameterGradients; ///< empty for a user's module, whose parameters are its own
    /// By operator, where the variant holds no value at a kink: a bit for each number of its input, set where the slope
    /// was 1 or the edge attained the extreme.
    std::map<int, const std::uint32_t*> choices;
    bool hidesKinks = false; ///< some have neither a value nor choices
    double loss = 0;

    std::shared_ptr<const void> owner; ///< keeps the arrays alive

    // A temporal model or a search has only one of these, since the check chooses what to ask.

    std::function<StreamEvidence(const Replay&)> replay;
    std::function<SearchEvidence(NodeId source)> search;

    const std::vector<NodeId>& nodePositions() const { return positions.front(); }

    /// `input` is the operator that the one with these choices reads.
    bool chose(const std::uint32_t* bits, const Operator& input, std::int64_t row, std::size_t column) const
    {
        const std::vector<NodeId>& moved = positions.at(static_cast<std::size_t>(input.domain));
        const std::int64_t words = (input.width + bitsInWord - 1) / bitsInWord;
        return ((bits[((moved.empty() ? row : moved[row]) * words) + (column / bitsInWord)] >> (column % bitsInWord)) &
                1U) != 0;
    }

    /// Within one of the arrays above.
    const float* rowIn(const float* held, const Operator& op, std::int64_t row) const
    {
        const std::vector<NodeId>& moved = positions.at(static_cast<std::size_t>(op.domain));
        return held + ((moved.empty() ? row : moved[row]) * op.width);
    }
};

} // namespace gnnscope
