#include "engine/frameworks/framework_job.h"

#include "engine/codegen/script.h"
#include "engine/formats/save_npz.h"
#include "engine/frameworks/types_json.h"
#include "engine/frameworks/user_module.h"
#include "engine/plan/operator_index.h"
#include "engine/weights/weights_file.h"
#include "resources/resources.h"
#include "support/files.h"
#include "support/json.h"

#include <nlohmann/json.hpp>
#include <ranges>

namespace gnnscope {
namespace {

using nlohmann::json;

json marksJson(const ModuleMarks& marks, const OperatorIndex& index)
{
    json result{{"lines", json::object()}, {"roles", json::object()}};
    for (const auto& [line, op] : marks.lines) {
        result["lines"][std::to_string(line)] = index.forward(op);
    }
    for (const auto& [role, operators] : marks.roles) {
        for (const int op : operators) {
            result["roles"][role].push_back(index.forward(op));
        }
    }
    return result;
}

json commonJob(const Problem& problem, const Tuning& tuning, const OperatorIndex& index)
{
    json job{{"threads", problem.threads},
             {"seed", problem.seed},
             {"train", problem.task == Task::Train},
             {"learningRate", problem.learningRate},
             {"weightDecay", problem.weightDecay},
             {"batchSize", problem.batching ? problem.batching->size : 0},
             {"fanouts", problem.batching ? problem.batching->fanouts : std::vector<int>()},
             {"batchesGraphs", problem.batchesGraphs()},
             {"returnsNodes", problem.model.operators.back().domain == Domain::Nodes},
             {"csr", tuning.csrInput},
             {"cachesNorm", tuning.cachesNorm},
             {"compile", tuning.compile},
             {"autocast", tuning.autocast},
             {"gpu", tuning.gpu},
             {"keys", json::array()},
             {"shapes", json::array()},
             {"backward", json::object()},
             {"loss", index.loss()},
             {"update", index.update()}};
    const std::vector<ParameterShape> shapes = savedShapesOf(problem.model);
    const LinkTask& links = problem.objective.links;
    for (const ParameterShape& shape : std::span(shapes).first(shapes.size() - links.parameters)) {
        job["keys"].push_back(shape.key);
        job["shapes"].push_back(shape.savedShape);
    }
    job["links"] = {
        {"predicted", problem.predictsLinks()}, {"negatives", links.negatives.forEachLink}, {"shapes", json::array()}};
    for (const ParameterShape& shape : std::span(shapes).last(links.parameters)) {
        job["links"]["shapes"].push_back(shape.savedShape);
    }
    job["types"] = typesJson(*problem.dataset, problem.predictedType);
    job["typedModel"] = problem.model.isTyped();
    job["relationFanouts"] = problem.batching.value_or(Batching()).relationFanouts;
    for (int op = 1; op <= problem.model.output(); ++op) {
        job["backward"][std::to_string(index.forward(op))] = index.backward(op);
    }
    return job;
}

/// Those of a plan that only says which operators are timed together.
std::vector<OperatorRecord> recordsTimedAs(const std::vector<int>& timedAs, const Problem& problem,
                                           const OperatorIndex& index)
{
    std::map<int, Step> steps;
    for (int op = 1; op <= problem.model.output(); ++op) {
        if (const int first = timedAs[op]; first != op && index.forward(op) != none && index.forward(first) != none) {
            steps.try_emplace(first, Step{.operators = {first}, .needsBackward = problem.task == Task::Train})
                .first->second.operators.push_back(op);
        }
    }
    Plan plan;
    std::ranges::transform(steps, std::back_inserter(plan.steps), &std::pair<const int, Step>::second);
    return index.records(plan);
}

FrameworkJob writeGeneratedCode(const std::filesystem::path& folder, const Problem& problem, Framework framework,
                                const OperatorIndex& index, json& job)
{
    const Model& model = problem.model;
    const Script script = generateScript(model, framework);
    job["sizes"] = {model.sizes.features, model.sizes.outputs, model.sizes.edgeFeatures};
    writeFileWhole(folder / "script.py", script.text);
    writeFileWhole(folder / "weights.bin", bytesOf(toSavedLayout(model, problem.weights)));
    saveNpz(folder / "graph.npz", *problem.dataset, problem.objective.labels);
    if (model.isTyped()) {
        // The script has other operators than the ones that run on pairs.
        return {"driver.py"};
    }
    job["body"] = marksJson(script.body, index);
    job["layers"] = json::array();
    for (const ModuleMarks& marks : script.layers) {
        job["layers"].push_back(marksJson(marks, index));
    }
    return {"driver.py", recordsTimedAs(script.timedAs, problem, index)};
}

std::string modulePathOf(const Operator& op)
{
    const std::size_t end = op.name.find(" · ");
    return end == std::string::npos ? "" : op.name.substr(0, end);
}

/// A submodule's hooks tell only when it begins and ends. So its operators all count as one of them: an aggregation or
/// a transform if it has one, since our own plans are timed under those too.
std::vector<int> timedByModule(const Model& model, const OperatorIndex& index, json& job)
{
    const auto rankOf = [&](int op) {
        const Operator& each = model.operators[op];
        const bool reduces = each.kind == OperatorKind::Aggregate && !isEdges(each.domain);
        return std::tuple(index.forward(op) != none, reduces, each.kind == OperatorKind::Transform,
                          each.kind == OperatorKind::Dropout);
    };
    std::vector<int> timedAs{0};
    job["parts"] = json::array();
    for (int first = 1; first <= model.output();) {
        const std::string path = modulePathOf(model.operators[first]);
        int chosen = first;
        int end = first + 1;
        for (; end <= model.output() && modulePathOf(model.operators[end]) == path; ++end) {
            chosen = rankOf(end) > rankOf(chosen) ? end : chosen;
        }
        timedAs.resize(end, chosen);
        job["parts"].push_back(json::array({path, index.forward(chosen)}));
        first = end;
    }
    return timedAs;
}

FrameworkJob writeUserModule(const std::filesystem::path& folder, const Problem& problem, const OperatorIndex& index,
                             json& job)
{
    const UserModule& module = *problem.module;
    job["module"] = parseJson(module.job);
    job["translated"] = module.obstacle.empty();
    for (const std::string name : {"module_driver.py", "pyg_model.py", "training.py"}) {
        writeFileWhole(folder / name, embeddedResources().at("frameworks/" + name));
    }
    Dataset data = *problem.dataset;
    data.features = module.data->features;
    data.attributes = module.data->attributes;
    // The file's own labels and split must not hide those of the task.
    std::erase_if(data.attributes,
                  [](const Attribute& each) { return each.name == "y" || each.name.ends_with("_mask"); });
    saveNpz(folder / "graph.npz", data, problem.objective.labels, NpzContent::Everything);
    const std::vector<int> timedAs = timedByModule(problem.model, index, job);
    return {"module_driver.py", module.obstacle.empty() && !problem.model.isTyped()
                                    ? recordsTimedAs(timedAs, problem, index)
                                    : std::vector<OperatorRecord>()};
}

} // namespace

FrameworkJob writeFrameworkJob(const std::filesystem::path& folder, const Problem& problem, const Variant& variant,
                               const std::vector<NodeId>& order)
{
    const OperatorIndex index(problem);
    const bool inPyg = variant.backend().implementation == Implementation::Pyg;
    json job = commonJob(problem, variant.tuning(), index);
    FrameworkJob written =
        inPyg && problem.module
            ? writeUserModule(folder, problem, index, job)
            : writeGeneratedCode(folder, problem, inPyg ? Framework::Pyg : Framework::Dgl, index, job);
    writeFileWhole(folder / "order.bin", bytesOf(order));
    std::vector<float> ofDecoder;
    std::ranges::copy(std::span(problem.weights).last(problem.objective.links.parameters) | std::views::join,
                      std::back_inserter(ofDecoder));
    writeFileWhole(folder / "decoder.bin", bytesOf(ofDecoder));
    for (const std::string name : {"driver.py", "links.py", "operator_tracer.py", "pyg_batches.py"}) {
        writeFileWhole(folder / name, embeddedResources().at("frameworks/" + name));
    }
    writeFileWhole(folder / "job.json", jsonText(job));
    return written;
}

} // namespace gnnscope
