#include "engine/runtime/step_runner.h"

#include "engine/memory/device.h"
#include "engine/runtime/edge_matrix.h"
#include "engine/runtime/relation_matrix.h"
#include <algorithm>

namespace gnnscope {

Graph PreparedInputs::matrixOf(Aggregation aggregation, bool dividing) const
{
    const bool sums = aggregation.reduction == Reduction::Sum && aggregation.relation == Relation::Neighbours;
    aggregation.reduction = dividing ? aggregation.reduction : Reduction::Sum;
    if (aggregation.ends != Ends::Nodes) {
        return RelationMatrices(problem, graph, relations()).matrixOf(aggregation, sums);
    }
    return edgeMatrix(graph, aggregation, problem.dataset->sampling, members, sums);
}

std::map<Aggregation, Buffer> PreparedInputs::edgeInputs() const
{
    std::map<Aggregation, Buffer> buffers;
    for (const Step& step : plan.steps) {
        if (step.kind == OperatorKind::EdgeInput && !buffers.contains(step.aggregation)) {
            const FloatTable table = step.aggregation.ends == Ends::Nodes
                                         ? edgeValues(graph, step.aggregation, *problem.dataset)
                                         : RelationMatrices(problem, graph, relations()).valuesOf(step.aggregation);
            buffers[step.aggregation] = device.copyIn(table.values, table.rowCount(), table.width);
        }
    }
    return buffers;
}

std::map<Domain, std::vector<RowGroup>> PreparedInputs::rowGroups() const
{
    std::map<Domain, std::vector<RowGroup>> groups;
    for (const Step& step : plan.steps) {
        if (step.isGrouped() || (step.kind == OperatorKind::Aggregate && step.domain == Domain::TargetPairs)) {
            const std::span<const RowGroup> own = relations().groupsOf(step.domain);
            std::vector<RowGroup>& kept = groups[step.domain] = {own.begin(), own.end()};
            if (step.domain == Domain::Nodes) {
                // A part's halo has no rows.
                const std::int64_t rows = problem.rowsIn(Domain::Nodes);
                std::erase_if(kept, [&](const RowGroup& group) { return group.first >= rows; });
                std::ranges::for_each(
                    kept, [&](RowGroup& group) { group.count = std::min(group.count, rows - group.first); });
            }
        }
    }
    return groups;
}

} // namespace gnnscope
