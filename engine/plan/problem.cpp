#include "engine/plan/problem.h"

#include "engine/graph/sources.h"
#include "engine/plan/model_data.h"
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
    if (std::ranges::none_of(model.parameters, &ParameterShape::trained)) {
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
}

/// The reference holds the weights and two operators' rows, at twice a float's size.
void requireRoomForReference(const Problem& problem)
{
    double widest = 0;
    for (const Operator& op : problem.model.operators) {
        widest = std::max(
            widest, isEdges(op.domain) && !op.passedOn ? 0 : static_cast<double>(problem.rowsIn(op.domain)) * op.width);
    }
    double numbers = 2 * widest;
    for (const ParameterShape& shape : problem.model.parameters) {
        numbers += static_cast<double>(shape.rows) * shape.columns;
    }
    requireMemory("the model " + problem.model.name, numbers * sizeof(double),
                  "Make it narrower, as with --set hidden=64");
}

Batching batchingOfGraphs(const Workload& workload, const Dataset& dataset)
{
    const int size = workload.batchSize.value_or(UsualValues::graphsInBatch);
    if (size < 1) {
        throw InputError("a batch needs a size above zero");
    }
    for (NodeId target = 0; target < std::ssize(dataset.graphOf); ++target) {
        for (const NodeId source : dataset.graph.sourcesOf(target)) {
            if (dataset.graphOf[source] != dataset.graphOf[target]) {
                throw InputError(std::format("{}: the edge from {} to {} joins two graphs, so they cannot go into "
                                             "separate batches. Use --task train",
                                             dataset.title, dataset.ids.text(source), dataset.ids.text(target)));
            }
        }
    }
    return {.size = size, .ofGraphs = true};
}

Batching batchingOf(const Workload& workload, const Model& model, Level level)
{
    constexpr std::size_t mostHops = 16;
    if (level != Level::Nodes || std::ranges::count(model.operators, Domain::Graphs, &Operator::domain) > 0) {
        throw InputError(level == Level::Links
                             ? "the task minibatch predicts nodes or graphs. For links, use --task train"
                             : "a batch of sampled neighbours has no whole graph to read out. Use --task train");
    }
    Batching batching{workload.batchSize.value_or(UsualValues::of(false).batchSize), workload.fanouts,
                      workload.graph.featureFile};
    if (batching.size < 1 || batching.fanouts.empty() || batching.fanouts.size() > mostHops ||
        std::ranges::any_of(batching.fanouts, [](int fanout) { return fanout < 1 && fanout != -1; })) {
        throw InputError(std::format(
            "a batch needs a size above zero, and 1 to {} fan-outs, each above zero or -1 for all", mostHops));
    }
    batching.fanouts.resize(std::min<std::size_t>(batching.fanouts.size(), hopsOf(model)));
    return batching;
}

Problem onStream(Problem problem, const Workload& workload)
{
    constexpr int largestBatch = 1'000'000;
    if (workload.task == "minibatch" || !(workload.predict.empty() || workload.predict == "links")) {
        throw InputError("a temporal model predicts links, always in batches of events. Its tasks are infer and train");
    }
    problem.eventsInBatch = workload.batchSize.value_or(UsualValues::of(true).batchSize);
    if (problem.eventsInBatch < 1 || problem.eventsInBatch > largestBatch || workload.events < 0) {
        throw InputError("a batch has 1 to 1,000,000 events, and --events must be above zero");
    }
    problem.stream = std::make_shared<const Stream>(*problem.dataset, workload.events);
    double numbers = 0;
    for (const ParameterShape& shape : problem.model.parameters) {
        numbers += static_cast<double>(shape.rows) * shape.columns;
    }
    requireMemory("the model " + problem.model.name, 2 * numbers * sizeof(double),
                  "Make it narrower, as with --set hidden=64");
    for (const StoreShape& store : problem.model.temporal.value_or(Temporal()).stores) {
        if (std::int64_t{store.slots} * problem.stream->nodeCount() > INT32_MAX) {
            throw InputError("a mailbox can have at most 2,147,483,647 slots over all nodes");
        }
    }
    problem.weights = seededWeights(problem.model, workload.seed);
    return problem;
}

Problem searchProblem(std::shared_ptr<const Dataset> dataset, const Workload& workload)
{
    constexpr int usualSources = 64;
    Problem problem{
        .dataset = std::move(dataset), .task = Task::Search, .threads = workload.threads, .seed = workload.seed};
    problem.sources = workload.source.empty() ? seededSources(problem.dataset->graph, usualSources, workload.seed)
                                              : std::vector{findNode(*problem.dataset, workload.source)};
    if (problem.sources.empty()) {
        throw InputError(
            std::format("{}: no edge leads from one node to another, so name a --source", problem.dataset->title));
    }
    return problem;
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

std::int64_t Problem::rowsOf(const Step& step) const
{
    return std::min<std::int64_t>(rowsIn(step.domain), step.sumsNeighbours() ? dataset->sampling.targets : INT64_MAX);
}

Plan makePlan(const Problem& problem, const Variant& variant)
{
    const Graph& graph = problem.dataset->graph;
    DataFacts facts{.edgesPerNode = static_cast<double>(graph.edgeCount()) / std::max(1, graph.nodeCount())};
    if (!problem.batching) {
        facts.featureDensity = problem.featureDensity;
        facts.nodes = graph.nodeCount();
    } else if (!problem.batchesGraphs() && variant.tuning().sampler == SamplerKind::Neighbour) {
        // Most sampled edges bring a node of their own into the batch.
        constexpr double sampledEdgesPerNode = 2;
        facts.fewerTargets = true;
        facts.edgesPerNode = std::min(facts.edgesPerNode, sampledEdgesPerNode);
    }
    return makePlan(problem.model, problem.task, variant, facts);
}

int outputWidthOf(const Problem& problem)
{
    if (problem.task == Task::Search) {
        return 1;
    }
    return problem.stream ? 2 : problem.model.operators.back().width;
}

EdgeIndex loopedEdgeCount(const Dataset& dataset)
{
    const Graph& graph = dataset.graph;
    EdgeIndex count = graph.edgeCount();
    for (NodeId node = 0; node < std::min(graph.nodeCount(), dataset.sampling.targets); ++node) {
        count += 1 - std::ranges::count(graph.sourcesOf(node), node);
    }
    return count;
}

int hopsOf(const Model& model)
{
    std::vector<int> hops;
    for (const Operator& op : model.operators) {
        const int before = std::max(op.input != none ? hops[op.input] : 0, op.other != none ? hops[op.other] : 0);
        hops.push_back(before + (op.kind == OperatorKind::Aggregate && op.domain == Domain::Nodes ? 1 : 0));
    }
    return hops.back();
}

Problem withMaxK(Problem problem, int keep)
{
    for (Operator& op : problem.model.operators) {
        if (op.kind == OperatorKind::Relu && op.domain == Domain::Nodes) {
            op.kind = OperatorKind::MaxK;
            op.keep = std::clamp(op.width / 2, 1, keep);
        }
    }
    return problem;
}

Problem makeProblem(std::shared_ptr<const Dataset> dataset, const ModelFile& file, const Workload& workload)
{
    if (parseTask(workload.task) == Task::Search) {
        return searchProblem(std::move(dataset), workload);
    }
    if (!workload.source.empty()) {
        throw InputError("--source is for --task bfs");
    }
    const Level level = levelFor(*dataset, workload.predict);
    const Reduction readout = parseReadout(workload.readout);
    Problem problem{.task = parseTask(workload.task), .threads = workload.threads, .seed = workload.seed};
    const bool training = problem.task == Task::Train;
    const bool pools = level == Level::Graphs && (training || !workload.predict.empty());
    problem.model = compileModel(file, workload.settings, sizesOf(*dataset, outputWidthFor(*dataset, level)),
                                 pools ? std::optional(readout) : std::nullopt);
    dataset = dataFor(problem.model, std::move(dataset), workload.seed);
    const UsualValues usual = UsualValues::of(problem.model.temporal.has_value());
    problem.learningRate = workload.learningRate.value_or(usual.learningRate);
    problem.weightDecay = workload.weightDecay.value_or(usual.weightDecay);
    if (!(problem.learningRate > 0) || !(problem.weightDecay >= 0)) {
        throw InputError("the learning rate must be above zero, and the weight decay not below it");
    }
    if (problem.model.temporal) {
        problem.dataset = std::move(dataset);
        return onStream(std::move(problem), workload);
    }
    if (workload.events > 0) {
        throw InputError(std::format("--events is for temporal models, and {} is a static one", problem.model.name));
    }
    if (training && level == Level::Links) {
        const auto thinned = std::make_shared<Dataset>(*dataset);
        problem.objective = linkObjective(*thinned, workload.seed);
        dataset = thinned;
    } else if (training) {
        problem.objective = labelObjective(*dataset, level, workload.seed);
    }
    problem.dataset = std::move(dataset);
    problem.loopedEdges = loopedEdgeCount(*problem.dataset);
    const std::vector<float>& features = problem.dataset->features.values;
    problem.featureDensity = 1 - (static_cast<double>(std::ranges::count(features, 0.0F)) /
                                  static_cast<double>(std::max<std::size_t>(features.size(), 1)));
    if (workload.task == "minibatch") {
        problem.batching = level == Level::Graphs ? batchingOfGraphs(workload, *problem.dataset)
                                                  : batchingOf(workload, problem.model, level);
    }
    if (training) {
        requireTrainable(problem);
    }
    requireRoomForReference(problem);
    problem.weights = seededWeights(problem.model, workload.seed);
    return problem;
}

} // namespace gnnscope
