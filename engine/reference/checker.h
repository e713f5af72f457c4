#pragma once

#include "engine/reference/evaluator.h"
#include "engine/reference/judge.h"
#include "engine/reference/search_checker.h"
#include "engine/reference/stream_checker.h"
#include "profiling/records.h"

#include <optional>

namespace gnnscope {

/// Holds variants to the float64 evaluator. docs/measuring.md describes the method.
class Checker {
public:
    static constexpr EdgeIndex mostEdgesCheckedWhole = 1'000'000;

    /// Graphs with more edges than `wholeUpTo` are checked on sample rows of each operator.
    Checker(const Problem& problem, const Cancellation& cancellation, EdgeIndex wholeUpTo = mostEdgesCheckedWhole);

    Check check(const Evidence& evidence);

private:
    Check checkOwn(const Evidence& evidence);
    /// For a variant that shows none of its activations. Returns the method.
    std::string checkUnseenGradients(const Evidence& evidence, Judge& judge);

    std::vector<Claim> claimsOfOutput(const Evidence& evidence, const Rounding& rounding);
    std::vector<Claim> claimsOfSamples(const Evidence& evidence, const Rounding& rounding) const;
    /// By parameter, that many seeded rows of its gradient.
    std::vector<Row> weightGradients(const Evaluator& evaluator, int mostRows) const;
    /// With `evidence`, they are taken at the variant's own activations.
    std::vector<Row> allWeightGradients(const Evidence* evidence, const Rounding& rounding) const;
    std::vector<Claim> claimsOfWeightGradients(const std::vector<Row>& expected, const Evidence& evidence,
                                               int mostRows) const;
    std::vector<Claim> claimsOfUpdate(const TimedPass& timed, const Rounding& rounding) const;

    const Problem& m_problem;
    const Cancellation& m_cancellation;
    Topology m_topology;
    bool m_sampled;
    // Made once, for all variants.
    std::optional<Evaluator> m_whole;
    std::vector<Row> m_ownGradients; ///< by parameter
    std::optional<StreamChecker> m_ofStream;
    std::optional<SearchChecker> m_ofSearch;
};

} // namespace gnnscope
