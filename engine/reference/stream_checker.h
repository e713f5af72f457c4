#pragma once

#include "engine/reference/evidence.h"
#include "engine/reference/rows.h"
#include "profiling/records.h"
#include "support/cancellation.h"

namespace gnnscope {

/// Holds variants of a temporal model to the StreamEvaluator. docs/temporal.md describes the method.
class StreamChecker {
public:
    struct Extent {
        int batches = 6;
        int links = 24; ///< of the last of those
    };

    StreamChecker(const Problem& problem, const Cancellation& cancellation, const Extent& extent);

    Check check(const Evidence& evidence) const;

private:
    const Problem& m_problem;
    EventId m_events;
    std::map<std::size_t, double> m_scores; ///< by their place in StreamEvidence::scores
    std::vector<float> m_labels;
    double m_loss = 0;
    std::vector<Row> m_gradients;
};

} // namespace gnnscope
