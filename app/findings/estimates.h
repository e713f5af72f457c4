#pragma once

#include "app/findings/work_times.h"

// What a run would gain on another plan, or with its rows in another order. docs/findings.md gives the method.
namespace gnnscope {

/// Whether it makes a row for each edge, or reads one.
bool touchesEdgeRows(const Run& run, const OperatorRecord& op);
/// Of the rows that an aggregation over the whole graph gathers.
double gatheredRowBytes(const Subject& subject, const OperatorRecord& op);

/// What the operator would take on the tuned kernels, in the run's own plan. Without roofs, it is what it took.
double engineMs(const Subject& subject, const OperatorRecord& op, Locality locality = Locality::AsItIs);

/// Of a run on the CPU, if it had that variant's plan. Operators whose work stays the same keep their measured
/// time. There is no estimate unless the comparison has counted both plans.
std::optional<Gain> gainOnPlan(const Subject& subject, const std::string& variant);

/// Of a library's run, if `cpu` ran in its place.
std::optional<Gain> gainOnEngine(const Subject& subject);

/// Of an epoch of sampled batches, if that variant took whole clusters instead.
std::optional<Gain> gainOnClusters(const Subject& subject, const std::string& variant);

} // namespace gnnscope
