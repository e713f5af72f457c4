#include "engine/baselines/torch_graphs.h"

#include "engine/baselines/autograd.h"
#include "engine/baselines/tensors.h"
#include "engine/baselines/torch_steps.h"
#include "engine/graph/merged_repeats.h"

#include <ATen/ops/_sparse_csr_tensor_unsafe.h>
#include <ATen/ops/_sparse_mm.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

namespace gnnscope {
namespace {

/// Of the first rows, which hold every edge.
at::Tensor toCsr(const Graph& graph, NodeId rows, NodeId columns)
{
    // Keeps libtorch's notice that CSR is in beta off the user's terminal.
    struct : c10::WarningHandler {
        void process(const c10::Warning& /*warning*/) override {}
    } silence;
    const c10::WarningUtils::WarningHandlerGuard guard(&silence);
    const at::Tensor weights =
        toTensor<float>(graph.weights.empty() ? std::vector<float>(graph.edgeCount(), 1) : graph.weights);
    return at::_sparse_csr_tensor_unsafe(toTensor<std::int32_t>(std::span(graph.offsets).first(rows + 1)),
                                         toTensor<std::int32_t>(graph.sources), weights, {rows, columns},
                                         weights.options().layout(at::kSparseCsr));
}

/// On a processor, the product with a named reduction is libtorch's fastest, ahead of `mm`, which goes through MKL. A
/// GPU has only `mm`, by cuSPARSE.
at::Tensor sumWith(const at::Tensor& matrix, const at::Tensor& input)
{
    return input.is_cuda() ? matrix.mm(input) : at::_sparse_mm(matrix, input, "sum");
}

std::int64_t rowsSummedInto(const Problem& problem, const Aggregation& aggregation)
{
    Domain domain = aggregation.regroupsByType() ? Domain::Nodes : aggregation.targets();
    domain = aggregation.relation == Relation::Members ? Domain::Graphs : domain;
    return problem.rowsOf({.kind = OperatorKind::Aggregate, .domain = domain, .aggregation = aggregation});
}

} // namespace

TorchGraphs::TorchGraphs(const PreparedInputs& inputs, bool sparse) : m_problem(inputs.problem)
{
    for (const auto& [aggregation, needsTranspose] : aggregationsOf(inputs.plan)) {
        if (!sparse || (aggregation.relation != Relation::Neighbours && aggregation.relation != Relation::PairsOf) ||
            (inputs.tuning.gpu && isExtreme(aggregation.reduction))) {
            addIndices(inputs, aggregation);
            continue;
        }
        Graph matrix = inputs.matrixOf(aggregation);
        // cuSPARSE needs this. The CPU's product does not, and a batch would take longer to sort than it gains.
        if (!isExtreme(aggregation.reduction) && (inputs.tuning.gpu || !m_problem.batching)) {
            matrix = withRepeatsMerged(matrix);
        }
        const auto nodes = static_cast<NodeId>(
            m_problem.rowsIn(aggregation.regroupsByType() ? Domain::TargetPairs : aggregation.sources()));
        const auto targets = static_cast<NodeId>(rowsSummedInto(m_problem, aggregation));
        const at::Tensor stored = m_matrices[aggregation] = toCsr(matrix, targets, nodes);
        if (needsTranspose && !isExtreme(aggregation.reduction)) {
            const Graph transpose = transposed(matrix, m_problem.threads);
            m_transposes[aggregation] =
                targets == nodes && transpose == matrix ? stored : toCsr(transpose, nodes, targets);
        }
    }
    for (const Step& step : inputs.plan.steps) {
        if (step.kind == OperatorKind::Softmax && !m_indices.contains(step.aggregation)) {
            addIndices(inputs, step.aggregation);
        }
    }
}

void TorchGraphs::addIndices(const PreparedInputs& inputs, const Aggregation& aggregation)
{
    // A mean divides each node's sum, as PyG does, which is cheaper than weighting each message.
    const Graph matrix = inputs.matrixOf(aggregation, false);
    const Relation relation = aggregation.relation;
    const bool onlyGathers = relation != Relation::Neighbours && relation != Relation::Incoming &&
                             relation != Relation::Members && relation != Relation::PairsOf;
    std::vector<EdgeIndex> divisors(onlyGathers ? 0 : rowsSummedInto(m_problem, aggregation));
    for (NodeId row = 0; row < std::ssize(divisors); ++row) {
        divisors[row] = std::max<EdgeIndex>(matrix.inDegree(row), 1);
    }
    m_indices[aggregation] = {
        .sources = aggregation.relation == Relation::Incoming ? at::Tensor() : toTensor<std::int64_t>(matrix.sources),
        .targets = onlyGathers ? at::Tensor() : toTensor<std::int64_t>(edgesOf(matrix).targets),
        .weights = matrix.weights.empty() ? at::Tensor() : toTensor<float>(matrix.weights).unsqueeze(1),
        .divisors = aggregation.reduction == Reduction::Mean ? toTensor<float>(divisors).unsqueeze(1) : at::Tensor()};
}

at::Tensor TorchGraphs::aggregate(const Step& step, const at::Tensor& input) const
{
    if (const auto matrix = m_matrices.find(step.aggregation); matrix != m_matrices.end()) {
        if (step.takesExtreme()) {
            return at::_sparse_mm(matrix->second, input,
                                  step.aggregation.reduction == Reduction::Max ? "amax" : "amin");
        }
        const auto forward = [&] { return sumWith(matrix->second, input); };
        if (!step.needsBackward || !c10::GradMode::is_enabled()) {
            return forward();
        }
        // libtorch's own backward pass would transpose the matrix again in every step.
        return withBackward(input, forward, std::bind_front(sumWith, m_transposes.at(step.aggregation)));
    }
    const Indices& indices = m_indices.at(step.aggregation);
    at::Tensor rows = indices.sources.defined() ? input.index_select(0, indices.sources) : input;
    if (indices.weights.defined()) {
        rows = rows.mul(indices.weights);
    }
    if (indices.targets.defined()) {
        rows = scattered(rows, indices.targets, m_problem.rowsOf(step), step.aggregation.reduction);
    }
    return indices.divisors.defined() ? rows.div(indices.divisors) : rows;
}

at::Tensor TorchGraphs::softmax(const Step& step, const at::Tensor& scores) const
{
    return softmaxByTarget(scores, m_indices.at(step.aggregation).targets,
                           m_problem.rowsIn(step.aggregation.targets()));
}

} // namespace gnnscope
