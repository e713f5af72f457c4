#pragma once

#include "engine/frameworks/framework_program.h"

namespace gnnscope {

/// The other programs that a request's variants run in.
struct OtherPrograms {
    Pythons pythons;
    Launch launch;

    bool operator==(const OtherPrograms&) const = default;
};

inline bool hasRanks(const Variant& variant)
{
    return variant.tuning().ranks.count > 0;
}

inline bool runsInThisProcess(const Variant& variant)
{
    return !variant.backend().isFramework() && !hasRanks(variant);
}

/// In this process, in a framework's, or on ranks.
Prepared prepareVariant(const Problem& problem, const Variant& variant, const OtherPrograms& others,
                        const Cancellation& cancellation);

} // namespace gnnscope
