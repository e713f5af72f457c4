// The C functions that the Python package calls through ctypes, so that one build serves every Python and PyTorch.
// gnnscope/native.py has the other side of these structures.
#include "engine/hosted/hosted_model.h"
#include "support/errors.h"
#include "support/json.h"

#include <nlohmann/json.hpp>

namespace gnnscope {
namespace {

using nlohmann::json;

struct ForwardCall {
    std::int64_t nodes;
    std::int64_t edges;
    std::int64_t graphs;
    std::int64_t threads;
    std::uint64_t seed;
    const std::int64_t* sources;
    const std::int64_t* targets;
    const float* weights;
    const std::int64_t* graphOf;
    const std::int64_t* edgeTypes;
    const std::int64_t* nodesOfTypes;
    const float* features;
    const float* edgeFeatures;
    float* const* parameters;
    float* output;
};

struct BackwardCall {
    const float* ofOutput;
    float* const* ofParameters;
    float* ofFeatures;
    float* ofEdgeFeatures;
};

using ModelHandle = std::shared_ptr<HostedModel>;

struct PassHandle {
    ModelHandle model;
    HostedModel::Pass pass;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;
    Matrix output;
};

/// What the thread's last call has to say: a description or an error.
std::string& lastMessage()
{
    thread_local std::string message;
    return message;
}

/// No exception may cross into Python, so a failure gives null or zero.
template <class Action>
auto guarded(const Action& action) -> decltype(action())
try {
    return action();
} catch (const std::exception& error) {
    lastMessage() = error.what();
    return {};
}

/// The caller stacks the weights of the types itself, so those need no names.
std::shared_ptr<const Schema> schemaIn(const json& job)
{
    if (!job.contains("relations")) {
        return nullptr;
    }
    Schema schema{.nodeTypes = std::vector<Schema::NodeKind>(job.at("nodeTypes").get<std::size_t>(),
                                                             {.width = job.at("features")}),
                  .copiesLayers = false};
    for (const json& ends : job.at("relations")) {
        schema.relations.push_back({.source = ends.at(0), .target = ends.at(1)});
    }
    return std::make_shared<const Schema>(std::move(schema));
}

ModelHandle compileHosted(const json& job)
{
    const std::map<std::string, Mode> modes{{"predict", Mode::Predict}, {"check", Mode::Check}, {"learn", Mode::Learn}};
    const ModelSizes sizes{.features = job.at("features"),
                           .edgeFeatures = job.at("edgeFeatures"),
                           .nodes = job.at("nodes"),
                           .attributes = job.at("attributes"),
                           .schema = schemaIn(job)};
    const DataFacts facts{.nodes = sizes.nodes,
                          .edgesPerNode = job.at("edgesPerNode"),
                          .featuresNeedGradient = job.at("featuresNeedGradient"),
                          .edgeFeaturesNeedGradient = job.at("edgeFeaturesNeedGradient")};
    const Variant asked(job.at("variant").get<std::string>());
    return std::make_shared<HostedModel>(compileModel({.name = "the translation", .text = job.at("text")}, {}, sizes),
                                         job.at("exact") ? asked.exact() : asked, modes.at(job.at("mode")), facts);
}

json descriptionOf(const Model& model)
{
    json description{{"appended", model.sizes.appended}, {"parameters", json::array()}};
    for (const ParameterShape& shape : model.parameters) {
        description["parameters"].push_back({shape.key, std::int64_t{shape.rows} * shape.columns});
    }
    return description;
}

json descriptionOf(const Variant& variant)
{
    if (!variant.modelChange().empty()) {
        throw InputError("model= and set.NAME= are for comparisons. Here the variant runs your own module");
    }
    if (variant.tuning().ranks.count > 0) {
        throw InputError("ranks are for comparisons. Your own module runs in your script's one process");
    }
    json description{{"text", variant.text()},
                     {"onCpu", variant.backend().isOwnCpu()},
                     {"changesResults", variant.changesResults()},
                     {"idle", json::array()}};
    findInstructionSet(variant.tuning().instructionSet);
    for (const Optimization& each : allOptimizations()) {
        const bool chosen =
            variant.value(each) != switchedOff && variant.value(each) != each.usualValue(variant.backend());
        if (chosen && (!each.whyNotFor("train").empty() || each.name == "sparse-features" || each.needs == "ranks")) {
            description["idle"].push_back(each.name);
        }
    }
    return description;
}

template <class Item>
std::span<const Item> spanOf(const Item* first, std::int64_t count)
{
    return {first, first != nullptr ? static_cast<std::size_t>(count) : 0};
}

} // namespace

extern "C" {

const char* gnnscopeMessage()
{
    return lastMessage().c_str();
}

bool gnnscopeDescribeVariant(const char* text)
{
    return guarded([&] {
        lastMessage() = jsonText(descriptionOf(Variant(text)));
        return true;
    });
}

void* gnnscopeCompile(const char* job)
{
    return guarded([&] {
        auto handle = std::make_unique<ModelHandle>(compileHosted(parseJson(job)));
        lastMessage() = jsonText(descriptionOf((*handle)->model()));
        return handle.release();
    });
}

std::int64_t gnnscopePreparations(void* model)
{
    return (*static_cast<ModelHandle*>(model))->preparations();
}

void gnnscopeFreeModel(void* model)
{
    delete static_cast<ModelHandle*>(model);
}

void* gnnscopeForward(void* handle, const void* forwardCall)
{
    return guarded([&] {
        const ForwardCall& call = *static_cast<const ForwardCall*>(forwardCall);
        const ModelHandle& hosted = *static_cast<ModelHandle*>(handle);
        const Model& model = hosted->model();
        const Operator& last = model.operators.back();
        const Matrix output{call.output, last.domain == Domain::Graphs ? call.graphs : call.nodes, last.width};
        const HostedInputs inputs{
            .graph = {.nodes = call.nodes,
                      .sources = spanOf(call.sources, call.edges),
                      .targets = spanOf(call.targets, call.edges),
                      .weights = spanOf(call.weights, call.edges),
                      .graphOf = spanOf(call.graphOf, call.nodes),
                      .graphs = call.graphs,
                      .threads = static_cast<int>(call.threads),
                      .edgeTypes = spanOf(call.edgeTypes, call.edges),
                      .nodesOfTypes =
                          spanOf(call.nodesOfTypes, model.isTyped() ? model.sizes.typeCount(WeightsPer::NodeType) : 0)},
            .features = {call.features, call.nodes, model.sizes.features},
            .edgeFeatures = {call.edgeFeatures, call.edges, model.sizes.edgeFeatures},
            .parameters = {call.parameters, model.parameters.size()},
            .seed = call.seed};
        return std::make_unique<PassHandle>(hosted, hosted->forward(inputs, output), call.nodes, call.edges, output)
            .release();
    });
}

bool gnnscopeBackward(void* handle, const void* backwardCall)
{
    return guarded([&] {
        const BackwardCall& call = *static_cast<const BackwardCall*>(backwardCall);
        const PassHandle& pass = *static_cast<PassHandle*>(handle);
        const Model& model = pass.model->model();
        pass.model->backward(pass.pass, {call.ofOutput, pass.output.rows, pass.output.columns},
                             {.parameters = {call.ofParameters, model.parameters.size()},
                              .features = {call.ofFeatures, pass.nodes, model.sizes.features},
                              .edgeFeatures = {call.ofEdgeFeatures, pass.edges, model.sizes.edgeFeatures}});
        return true;
    });
}

void gnnscopeFreePass(void* pass)
{
    delete static_cast<PassHandle*>(pass);
}
}

} // namespace gnnscope
