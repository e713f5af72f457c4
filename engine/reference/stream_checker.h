#pragma once

#include "engine/reference/evidence.h"
#include "engine/reference/judge.h"
#include "support/cancellation.h"

namespace gnnscope {

/// Holds variants of a temporal model to the StreamEvaluator, early and late in a pass. docs/temporal.md describes the
/// method.
class StreamChecker {
public:
    StreamChecker(const Problem& problem, const Cancellation& cancellation);

    Check check(const Evidence& evidence) const;

private:
    /// Batches that the evaluator follows, from `stores` or from the start, to judge some links of the last.
    struct Stretch {
        EventId first = 0;
        EventId end = 0;
        std::vector<StoreState> stores;
    };

    struct Expected {
        std::map<std::size_t, double> scores; ///< by their place in StreamEvidence::scores
        std::vector<float> labels;            ///< as Replay takes them; empty unless there are gradients
        double loss = 0;
        std::vector<Row> gradients;
    };

    /// A trial takes the `labels` of the exact evaluation.
    Expected evaluate(const Stretch& stretch, const Rounding& rounding, const std::vector<float>* labels) const;
    std::vector<Claim> claimsOf(const Stretch& stretch, const Expected& expected, const StreamEvidence& found) const;
    void hear(const Stretch& stretch, const Expected& exact, const StreamEvidence& found, Judge& judge) const;

    const Problem& m_problem;
    const Cancellation& m_cancellation;
    Stretch m_early;
    Expected m_ofEarly; ///< for all variants
};

} // namespace gnnscope
