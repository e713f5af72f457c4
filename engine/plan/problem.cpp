#include "engine/plan/problem.h"

#include "engine/graph/sources.h"
#include "engine/plan/links.h"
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
    // A large graph is checked on sample rows, and a batch by itself.
    constexpr EdgeIndex mostEdgesCheckedWhole = 1'000'000;
    const bool holdsPairs = !problem.batching && problem.rowsIn(Domain::Edges) <= mostEdgesCheckedWhole;
    double widest = 0;
    for (const Operator& op : problem.model.operators) {
        const bool held = (!isEdges(op.domain) || op.passedOn) && (holdsPairs || !isTyped(op.domain));
        widest = std::max(widest, held ? static_cast<double>(problem.rowsIn(op.domain)) * op.width : 0);
    }
    double numbers = 2 * widest;
    for (const ParameterShape& shape : problem.model.parameters) {
        numbers += static_cast<double>(shape.rows) * shape.columns;
    }
    requireMemory("the model " + problem.model.name, numbers * sizeof(double),
                  "Make it narrower, as with --set hidden=64");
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

ModelRecipe recipeFor(const TaskData& data, const ModelFile& file, const Workload& workload, bool copiesLayers)
{
    const Reduction readout = parseReadout(workload.readout);
    const bool pools =
        data.level == Level::Graphs && (parseTask(workload.task) == Task::Train || !workload.predict.empty());
    ModelSizes sizes = sizesOf(*data.dataset, outputWidthFor(*data.dataset, data.level));
    if (!data.dataset->types.empty()) {
        Schema schema = schemaOf(*data.dataset);
        schema.copiesLayers = copiesLayers;
        sizes.schema = std::make_shared<const Schema>(std::move(schema));
    }
    return {file, workload.settings, sizes, pools ? std::optional(readout) : std::nullopt};
}

/// A plain graph keeps all its links in inference. `data` is as it was before the model added to it.
void setLinks(Problem& problem, TaskData& data, const Workload& workload)
{
    const bool training = problem.task == Task::Train;
    Objective& objective = problem.objective;
    if (data.links) {
        objective = std::move(*data.links);
    } else if (training) {
        const auto thinned = std::make_shared<Dataset>(*problem.dataset);
        objective = linkObjective(*thinned, workload.seed, linkTaskFor(*data.dataset, workload));
        problem.dataset = thinned;
    } else {
        objective.links = linkTaskFor(*data.dataset, workload);
    }
    if (training) {
        // Batches draw their own, so there these only serve the evaluation.
        NegativeDraws draws = objective.links.negatives;
        draws.forEachLink = workload.task == "minibatch" ? 1 : draws.forEachLink;
        // Training must not learn of the held-out links, not even by avoiding them.
        redrawUnlinked(objective.trainingPairs, *problem.dataset, draws, workload.seed);
    }
    // In inference too, so that trained weights fit.
    addDecoder(objective.links, problem.model);
}

Problem modelProblem(TaskData data, const ModelFile& file, const Workload& workload, bool copiesLayers)
{
    if (!workload.source.empty()) {
        throw InputError("--source is for --task bfs");
    }
    const auto recipe = std::make_shared<const ModelRecipe>(recipeFor(data, file, workload, copiesLayers));
    Problem problem{.model = recipe->compile(),
                    .task = parseTask(workload.task),
                    .threads = workload.threads,
                    .seed = workload.seed,
                    .predictedType = data.nodeType,
                    .notes = std::move(data.notes),
                    .recipe = recipe};
    problem.dataset = dataFor(problem.model, data.dataset, workload.seed);
    const UsualValues usual = UsualValues::of(problem.model.temporal.has_value());
    problem.learningRate = workload.learningRate.value_or(usual.learningRate);
    problem.weightDecay = workload.weightDecay.value_or(usual.weightDecay);
    if (!(problem.learningRate > 0) || !(problem.weightDecay >= 0)) {
        throw InputError("the learning rate must be above zero, and the weight decay not below it");
    }
    if (!(workload.delta > 0) || !(workload.delta < 1)) {
        throw InputError("--delta must lie between 0 and 1");
    }
    if (problem.model.temporal) {
        return onStream(std::move(problem), workload);
    }
    if (workload.events > 0) {
        throw InputError(std::format("--events is for temporal models, and {} is a static one", problem.model.name));
    }
    const bool training = problem.task == Task::Train;
    if (data.level == Level::Links) {
        setLinks(problem, data, workload);
    } else if (training) {
        problem.objective = labelObjective(*problem.dataset, data.level, workload.seed);
    }
    problem.countRows();
    const std::vector<float>& features = problem.dataset->features.values;
    problem.featureDensity = 1 - (static_cast<double>(std::ranges::count(features, 0.0F)) /
                                  static_cast<double>(std::max<std::size_t>(features.size(), 1)));
    if (workload.task == "minibatch") {
        problem.batching = batchingOf(workload, problem.model, *problem.dataset, data.level);
        problem.privacy = {.hops = static_cast<int>(workload.fanouts.size()), .delta = workload.delta};
    }
    if (training) {
        requireTrainable(problem);
        problem.groups = std::make_shared<const NodeGroups>(groupNodes(*problem.dataset, workload));
    }
    if (problem.dataset->featuresOnDisk) {
        problem.featureDensity = problem.dataset->parts->featureDensity;
    } else {
        requireRoomForReference(problem);
    }
    problem.weights = seededWeights(problem.model, workload.seed);
    return problem;
}

} // namespace

Model ModelRecipe::compile() const
{
    return compileModel(file, settings, sizes, readout);
}

Reduction parseReadout(std::string_view name)
{
    if (!isOneOf(name, "sum mean max")) {
        throw InputError("--readout: " + unknownName("readout", name, {"sum", "mean", "max"}));
    }
    return name == "sum" ? Reduction::Sum : (name == "mean" ? Reduction::Mean : Reduction::Max);
}

std::int64_t Problem::rowsIn(Domain domain) const
{
    if (isTyped(domain)) {
        return domain == Domain::EdgesFromPairs ? dataset->graph.edgeCount() : relations->countIn(domain, everyPair);
    }
    const NodeId nodes = dataset->sampling.hasHalo ? dataset->sampling.targets : dataset->graph.nodeCount();
    const std::array<std::int64_t, 4> counts{nodes, dataset->graph.edgeCount(), loopedEdges, dataset->graphs};
    return counts.at(static_cast<std::size_t>(domain));
}

std::int64_t Problem::rowsOf(const Step& step) const
{
    if (step.fetchesHalo()) {
        return dataset->graph.nodeCount();
    }
    return std::min<std::int64_t>(rowsIn(step.domain), step.givesOnlyTargets() ? dataset->sampling.targets : INT64_MAX);
}

std::int64_t Problem::inputRowsOf(const Step& step) const
{
    return step.readsSourceNodes() && !step.overlapsHalo ? dataset->graph.nodeCount() : rowsIn(step.inputDomain);
}

std::int64_t Problem::sourceRowsOf(const Aggregation& aggregation) const
{
    return aggregation.sources() == Domain::Nodes ? dataset->graph.nodeCount() : rowsIn(aggregation.sources());
}

std::int64_t Problem::termsOf(const Aggregation& aggregation) const
{
    switch (aggregation.relation) {
    case Relation::Members:
    case Relation::GraphOf:
        return rowsIn(Domain::Nodes);
    case Relation::PairsOf:
    case Relation::NodeOfTarget:
        return rowsIn(Domain::TargetPairs);
    case Relation::NodeOfSource:
        return rowsIn(Domain::SourcePairs);
    default:
        return rowsIn(aggregation.edges());
    }
}

bool Problem::samplesByTime() const
{
    if (!batching || batchesGraphs()) {
        return false;
    }
    if (predictsLinks()) {
        return !objective.trainingPairs.times.empty();
    }
    const Types& types = dataset->types;
    return predictedType != none && !types.nodeTimes.empty() &&
           types.nodeTimes[types.ofNodes[predictedType].first] != beforeAllTimes;
}

void Problem::countRows()
{
    loopedEdges = loopedEdgeCount(*dataset);
    if (model.isTyped()) {
        relations = std::make_shared<const RelationRows>(dataset->graph, *dataset, model.sizes, everyPair);
    }
}

bool needsMorePairs(const Problem& problem, const Tuning& tuning)
{
    return problem.model.isTyped() && !tuning.compactPairs && !problem.everyPair;
}

Problem withEveryPair(Problem problem)
{
    problem.everyPair = true;
    return problem;
}

DataFacts factsOf(const Problem& problem, const Tuning& tuning)
{
    const Graph& graph = problem.dataset->graph;
    DataFacts facts{.edgesPerNode = static_cast<double>(graph.edgeCount()) / std::max(1, graph.nodeCount())};
    if (!problem.batching) {
        facts.featureDensity = problem.featureDensity;
        facts.nodes = graph.nodeCount();
    } else if (!problem.batchesGraphs() && tuning.sampler == SamplerKind::Neighbour) {
        // Most sampled edges bring a node of their own into the batch.
        constexpr double sampledEdgesPerNode = 2;
        facts.fewerTargets = true;
        facts.edgesPerNode = std::min(facts.edgesPerNode, sampledEdgesPerNode);
    }
    return facts;
}

DataFacts factsOnRanks(const Problem& problem, const Tuning& tuning)
{
    DataFacts facts = factsOf(problem, tuning);
    facts.sharded = true;
    facts.hasHalo = !problem.batching;
    return facts;
}

Plan makePlan(const Problem& problem, const Variant& variant)
{
    return makePlan(problem.model, problem.task, variant,
                    problem.factsOfAllRanks.value_or(factsOf(problem, variant.tuning())));
}

bool runAlike(const Problem& problem, const Variant& first, const Variant& second)
{
    if (problem.task == Task::Search || first.tuning().withoutRewrites() != second.tuning().withoutRewrites()) {
        return false;
    }
    const Plan ofFirst = makePlan(problem, first);
    const Plan ofSecond = makePlan(problem, second);
    return ofFirst.steps == ofSecond.steps && ofFirst.regions == ofSecond.regions;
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
    if (!dataset->types.empty() && looksTemporal(file)) {
        TaskData data{.level = Level::Links, .notes = {"A temporal model takes no notice of the types."}};
        Dataset plain = flattened(*dataset, Featureless::Seeded, workload, data.notes);
        plain.types = {};
        data.dataset = std::make_shared<const Dataset>(std::move(plain));
        return modelProblem(std::move(data), file, workload, false);
    }
    return modelProblem(taskDataFor(std::move(dataset), workload, Featureless::Learned), file, workload, true);
}

Problem makeTranslatedProblem(TaskData data, const ModelFile& file, const Workload& workload)
{
    return modelProblem(std::move(data), file, workload, false);
}

} // namespace gnnscope
