#pragma once

#include "app/findings/subject.h"

// What operators would take on the tuned engine, from the machine's roofs and the graph's shape. docs/findings.md gives
// the reasons for the constants. Without roofs, each is the time that the operator took.
namespace gnnscope {

/// Which rows an aggregation finds in cache.
enum class Locality : std::uint8_t {
    AsItIs,
    Grouped,   ///< after reorder=community
    HubsFirst, ///< after reorder=degree
};

/// The forward operator of a backward one, or else the same.
const OperatorRecord& forwardOf(const Run& run, const OperatorRecord& op);
/// Whether it makes a row for each edge, or reads one.
bool touchesEdgeRows(const Run& run, const OperatorRecord& op);
/// Of the rows that an aggregation over the whole graph gathers.
double gatheredRowBytes(const Subject& subject, const OperatorRecord& op);

double gatherMs(const Subject& subject, const OperatorRecord& op, Locality locality = Locality::AsItIs,
                double rowShare = 1);
double engineMs(const Subject& subject, const OperatorRecord& op);
/// Of the run on `cpu`.
double gainOnEngine(const Subject& subject);

} // namespace gnnscope
