#include "engine/plan/problem.h"

#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

void requireTrainable(const Problem& problem)
{
    const Model& model = problem.model;
    const Objective& objective = problem.objective;
    const Operator& output = model.operators.back();
    if (model.parameters.empty()) {
        throw InputError(std::format("the model {} has no weights to train", model.name));
    }
    const Operator wanted{.domain = objective.ofGraphs ? Domain::Graphs : Domain::Nodes,
                          .width = objective.kind == Objective::Kind::Links ? output.width : objective.width};
    if (output.domain != wanted.domain || output.width != wanted.width) {
        throw InputError(std::format("training on {} needs an output of {}, but the model {} returns {}",
                                     problem.dataset->title, shapeOf(wanted), model.name, shapeOf(output)));
    }
    if (objective.trainingCount() == 0) {
        throw InputError(std::format("{}: nothing in its training part has a label", problem.dataset->title));
    }
    for (const Operator& op : model.operators) {
        if (op.kind == OperatorKind::BatchNorm && problem.rowsIn(op.domain) < 2) {
            throw InputError(std::format("{} needs at least two rows to train", op.name));
        }
    }
    if (!(problem.learningRate > 0 && problem.weightDecay >= 0)) {
        throw InputError("the learning rate must be above zero, and the weight decay not below it");
    }
}

/// The reference holds the weights and two operators' rows, at twice a float's size.
void requireRoomForReference(const Problem& problem)
{
    double widest = 0;
    for (const Operator& op : problem.model.operators) {
        widest = std::max(widest, isEdges(op.domain) ? 0 : static_cast<double>(problem.rowsIn(op.domain)) * op.width);
    }
    double numbers = 2 * widest;
    for (const ParameterShape& shape : problem.model.parameters) {
        numbers += static_cast<double>(shape.rows) * shape.columns;
    }
    requireMemory("the model " + problem.model.name, numbers * sizeof(double),
                  "Make it narrower, as with --set hidden=64");
}

} // namespace

Reduction parseReadout(std::string_view name)
{
    if (!isOneOf(name, "sum mean max")) {
        throw InputError("--readout: " + unknownName("readout", name, {"sum", "mean", "max"}));
    }
    return name == "sum" ? Reduction::Sum : (name == "mean" ? Reduction::Mean : Reduction::Max);
}

std::int64_t Problem::rowsIn(Domain domain) const
{
    const std::array<std::int64_t, 4> counts{dataset->graph.nodeCount(), dataset->graph.edgeCount(), loopedEdges,
                                             dataset->graphs};
    return counts.at(static_cast<std::size_t>(domain));
}

Problem makeProblem(std::shared_ptr<const Dataset> dataset, const ModelFile& file, const Workload& workload)
{
    const Level level = levelFor(*dataset, workload.predict);
    const Reduction readout = parseReadout(workload.readout);
    Problem problem{.task = parseTask(workload.task),
                    .threads = workload.threads,
                    .seed = workload.seed,
                    .learningRate = workload.learningRate,
                    .weightDecay = workload.weightDecay};
    const bool training = problem.task == Task::Train;
    const bool pools = level == Level::Graphs && (training || !workload.predict.empty());
    problem.model =
        compileModel(file, workload.settings,
                     {dataset->features.width, outputWidthFor(*dataset, level), dataset->edgeFeatures.width},
                     pools ? std::optional(readout) : std::nullopt);
    if (training && level == Level::Links) {
        const auto thinned = std::make_shared<Dataset>(*dataset);
        problem.objective = linkObjective(*thinned, workload.seed);
        dataset = thinned;
    } else if (training) {
        problem.objective = labelObjective(*dataset, level, workload.seed);
    }
    problem.dataset = std::move(dataset);
    const Graph& graph = problem.dataset->graph;
    problem.loopedEdges = graph.edgeCount() + graph.nodeCount();
    for (NodeId node = 0; node < graph.nodeCount(); ++node) {
        problem.loopedEdges -= std::ssize(std::ranges::equal_range(graph.sourcesOf(node), node));
    }
    if (training) {
        requireTrainable(problem);
    }
    requireRoomForReference(problem);
    problem.weights = seededWeights(problem.model, workload.seed);
    return problem;
}

} // namespace gnnscope
