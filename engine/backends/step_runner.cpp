#include "engine/backends/edge_matrix.h"
#include "engine/backends/tensors.h"

namespace gnnscope {

Graph PreparedInputs::matrixOf(Aggregation aggregation, bool dividing) const
{
    const bool sums = aggregation.reduction == Reduction::Sum && aggregation.relation == Relation::Neighbours;
    aggregation.reduction = dividing ? aggregation.reduction : Reduction::Sum;
    return edgeMatrix(graph, aggregation, problem.dataset->sampling, members, sums);
}

std::map<Aggregation, at::Tensor> PreparedInputs::edgeInputs() const
{
    std::map<Aggregation, at::Tensor> tensors;
    for (const Step& step : plan.steps) {
        if (step.kind == OperatorKind::EdgeInput && !tensors.contains(step.aggregation)) {
            const FloatTable table = edgeValues(graph, step.aggregation, *problem.dataset);
            tensors[step.aggregation] = toTensor<float>(table.values).view({table.rowCount(), table.width});
        }
    }
    return tensors;
}

std::unique_ptr<StepRunner> makeRunner(const Backend& backend, const PreparedInputs& inputs)
{
    return backend.implementation == Implementation::OwnKernels
               ? makeKernelRunner(inputs, backend.onGpu)
               : makeTorchRunner(inputs, backend.implementation == Implementation::TorchSparse);
}

} // namespace gnnscope
