#include "engine/hosted/hosted_model.h"

#include "engine/plan/model_data.h"
#include "support/errors.h"

#include <format>

namespace gnnscope {
namespace {

using Role = ParameterShape::Role;

/// Enough for a graph each for training, validation and the test, and one more.
constexpr std::size_t mostGraphsKept = 4;

Problem problemOfHosted(Model model, const Variant& variant)
{
    if (!variant.backend().isOwnCpu()) {
        throw InputError(
            std::format("the back end {} cannot run inside a script. Choose cpu or cpu-plain", variant.backend().name));
    }
    // Its task stays inference, since the optimizer is the host's and we need no moments.
    Problem problem{.model = std::move(model)};
    for (const ParameterShape& shape : problem.model.parameters) {
        problem.weights.emplace_back(static_cast<std::size_t>(shape.rows) * shape.columns);
    }
    return variant.tuning().maxK > 0 ? withMaxK(std::move(problem), variant.tuning().maxK) : problem;
}

/// PyTorch has a row of a Linear's weights for each output, and we have one for each input.
void copyBetweenLayouts(const ParameterShape& shape, const float* from, std::int64_t rowsOfFrom, float* to)
{
    const std::int64_t count = std::int64_t{shape.rows} * shape.columns;
    if (shape.role != Role::Weight) {
        std::copy_n(from, count, to);
        return;
    }
    constexpr std::int64_t rowsAtOnce = 16;
    const std::int64_t columns = count / rowsOfFrom;
    for (std::int64_t first = 0; first < rowsOfFrom; first += rowsAtOnce) {
        const std::int64_t end = std::min(first + rowsAtOnce, rowsOfFrom);
        for (std::int64_t column = 0; column < columns; ++column) {
            for (std::int64_t row = first; row < end; ++row) {
                to[(column * rowsOfFrom) + row] = from[(row * columns) + column];
            }
        }
    }
}

void requireRowsOfTables(const Model& model, const HostedInputs& inputs)
{
    for (const Operator& op : model.operators) {
        if (op.kind != OperatorKind::Embedding) {
            continue;
        }
        const DataColumn read = columnReadBy(model, op);
        const ConstMatrix& table = read.ofEdges ? inputs.edgeFeatures : inputs.features;
        for (std::int64_t row = 0; row < table.rows; ++row) {
            if (const float number = table.row(row)[read.column]; !namesRowOf(op, number)) {
                throw InputError(
                    std::format("{} takes whole numbers from 0 to {}, but got {}", op.name, op.tableRows - 1, number));
            }
        }
    }
}

} // namespace

HostedModel::HostedModel(Model model, const Variant& variant, Mode mode, const DataFacts& facts)
    : m_tuning(variant.tuning()),
      m_mode(mode),
      m_problem(problemOfHosted(std::move(model), variant)),
      m_plan(makePlan(m_problem.model, mode == Mode::Predict ? Task::Infer : Task::Train, variant, facts)),
      m_device(makeHostDevice(m_tuning.reuseBuffers))
{
}

std::shared_ptr<HostedGraph> HostedModel::idleGraph(const GraphArrays& arrays)
{
    const auto found = std::ranges::find_if(m_graphs, [&](const std::shared_ptr<HostedGraph>& graph) {
        return graph.use_count() == 1 && graph->wasMadeFrom(arrays);
    });
    if (found != m_graphs.end()) {
        m_graphs.splice(m_graphs.begin(), m_graphs, found);
        return m_graphs.front();
    }
    m_graphs.resize(std::min(m_graphs.size(), mostGraphsKept - 1));
    m_graphs.push_front(std::make_shared<HostedGraph>(arrays, model().sizes, m_plan, m_tuning, *m_device));
    ++m_preparations;
    return m_graphs.front();
}

std::shared_ptr<Executor> HostedModel::idleExecutor()
{
    const auto found = std::ranges::find(m_executors, 1, &std::shared_ptr<Executor>::use_count);
    return found != m_executors.end()
               ? *found
               : m_executors.emplace_back(std::make_shared<Executor>(m_problem, m_plan, *m_device));
}

HostedModel::Pass HostedModel::forward(const HostedInputs& inputs, Matrix output)
{
    const std::scoped_lock lock(m_mutex);
    requireRowsOfTables(model(), inputs);
    Pass pass{idleGraph(inputs.graph), idleExecutor()};
    HostedGraph& graph = *pass.graph;
    const std::vector<ParameterShape>& shapes = model().parameters;
    const Buffers& own = pass.executor->parameters().all();
    for (std::size_t index = 0; index < shapes.size(); ++index) {
        copyBetweenLayouts(shapes[index], inputs.parameters[index], shapes[index].columns, own[index].data());
    }

    graph.seedDropout(inputs.seed);
    graph.setEdgeFeatures(graph.toOwnOrder(inputs.edgeFeatures, Domain::Edges));
    const Buffer features =
        graph.kernels()->converted(graph.toOwnOrder(inputs.features, Domain::Nodes), m_plan.featureFormat);
    const Buffer result = pass.executor->forward(graph, features, {}, m_mode);
    graph.setEdgeFeatures({});
    graph.toCallersOrder(result, m_plan.steps.back().domain, output);

    for (std::size_t index = 0; index < shapes.size() && m_mode == Mode::Learn; ++index) {
        if (shapes[index].role == Role::RunningMean || shapes[index].role == Role::RunningVariance) {
            std::copy_n(own[index].data(), own[index].count(), inputs.parameters[index]);
        }
    }
    return pass;
}

void HostedModel::backward(const Pass& pass, ConstMatrix ofOutput, const HostedGradients& result)
{
    const std::scoped_lock lock(m_mutex);
    HostedGraph& graph = *pass.graph;
    const Buffer arriving = graph.toOwnOrder(ofOutput, m_plan.steps.back().domain);
    const Buffers gradients = pass.executor->backward(graph, arriving, {});
    auto gradient = gradients.begin();
    for (std::size_t index = 0; index < model().parameters.size(); ++index) {
        const ParameterShape& shape = model().parameters[index];
        if (shape.trained() && result.parameters[index] != nullptr) {
            copyBetweenLayouts(shape, gradient->data(), shape.rows, result.parameters[index]);
        }
        gradient += shape.trained() ? 1 : 0;
    }
    for (const auto& [domain, wanted] :
         {std::pair(Domain::Nodes, result.features), {Domain::Edges, result.edgeFeatures}}) {
        if (const Buffer found = graph.takeInputGradient(domain); wanted.data != nullptr) {
            graph.toCallersOrder(found, domain, wanted);
        }
    }
}

} // namespace gnnscope
