#pragma once

#include "engine/reference/evaluator.h"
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
    class Errors;

    Check checkOwn(const Evidence& evidence);
    void checkOutput(const Evidence& evidence, Errors& errors);
    void checkSamples(const Evidence& evidence, Errors& errors) const;
    void checkParameterGradients(const Evaluator& evaluator, const Evidence& evidence, int mostRows,
                                 Errors& errors) const;
    /// The distance of all gradients together from float64's own, relative to their length.
    double distanceOfGradients(const Evidence& evidence);

    const Problem& m_problem;
    const Cancellation& m_cancellation;
    Topology m_topology;
    bool m_sampled;
    NodeId m_hub = 0;
    // Made once, for all variants.
    std::optional<Evaluator> m_whole;
    std::vector<Row> m_ownGradients;
    std::optional<StreamChecker> m_ofStream;
    std::optional<SearchChecker> m_ofSearch;
};

} // namespace gnnscope
