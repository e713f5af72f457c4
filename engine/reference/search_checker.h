#pragma once

#include "engine/reference/evidence.h"
#include "profiling/records.h"
#include "support/cancellation.h"

namespace gnnscope {

/// Holds searches to a plain queue on one thread. Depths must be equal. A parent may be any node one level up with an
/// edge to its child.
class SearchChecker {
public:
    SearchChecker(const Problem& problem, const Cancellation& cancellation);

    Check check(const Evidence& evidence) const;

private:
    const Problem& m_problem;
    std::vector<std::vector<std::int32_t>> m_depths; ///< from the first sources
};

} // namespace gnnscope
