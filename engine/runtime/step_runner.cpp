#include "engine/runtime/step_runner.h"

#include "engine/memory/device.h"
#include "engine/runtime/edge_matrix.h"

namespace gnnscope {

Graph PreparedInputs::matrixOf(Aggregation aggregation, bool dividing) const
{
    const bool sums = aggregation.reduction == Reduction::Sum && aggregation.relation == Relation::Neighbours;
    aggregation.reduction = dividing ? aggregation.reduction : Reduction::Sum;
    return edgeMatrix(graph, aggregation, problem.dataset->sampling, members, sums);
}

std::map<Aggregation, Buffer> PreparedInputs::edgeInputs() const
{
    std::map<Aggregation, Buffer> buffers;
    for (const Step& step : plan.steps) {
        if (step.kind == OperatorKind::EdgeInput && !buffers.contains(step.aggregation)) {
            const FloatTable table = edgeValues(graph, step.aggregation, *problem.dataset);
            buffers[step.aggregation] = device.copyIn(table.values, table.rowCount(), table.width);
        }
    }
    return buffers;
}

} // namespace gnnscope
