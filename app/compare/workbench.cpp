#include "app/compare/workbench.h"

#include "app/compare/distribution.h"
#include "engine/formats/open_graph.h"
#include "engine/frameworks/user_module.h"
#include "engine/graph/completion.h"
#include "engine/graph/summary.h"
#include "engine/weights/weights_file.h"
#include "engine/workloads/program.h"
#include "support/errors.h"
#include "support/files.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

TableSample firstEdgesOf(const Dataset& dataset)
{
    constexpr std::size_t mostRows = 12;
    const Graph& graph = dataset.graph;
    TableSample sample{.rows = {{"source", "target", "weight"}}, .headerRows = 1};
    for (NodeId target = 0; target < graph.nodeCount() && sample.rows.size() <= mostRows; ++target) {
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1] && sample.rows.size() <= mostRows;
             ++edge) {
            sample.rows.push_back({dataset.ids.text(graph.sources[edge]), dataset.ids.text(target),
                                   std::format("{}", graph.weight(edge))});
        }
    }
    for (std::vector<std::string>& row : sample.rows) {
        row.resize(graph.weights.empty() ? 2 : 3);
    }
    return sample;
}

int threadsOf(const Workload& workload)
{
    if (workload.threads < 0 || workload.threads > mostThreads) {
        throw InputError(std::format("threads must be between 1 and {}", mostThreads));
    }
    return workload.threads > 0 ? workload.threads : thisMachine().cores;
}

void requireRunnable(const ModuleName& module, const Request& request)
{
    if (module.isExample()) {
        return;
    }
    if (!request.allowsPython) {
        throw InputError(std::format(
            "{} is Python code, which runs only when you name it with --model, or allow it with --allow-python",
            module.text()));
    }
    constexpr std::uintmax_t largestFile = 16 << 20;
    readSmallFile(module.file, largestFile);
}

} // namespace

void Workbench::read(const Workload& workload, const OnProgress& onProgress, const OnSample& onSample)
{
    const int threads = threadsOf(workload);
    if (m_dataset && workload.graph == m_workload.graph && workload.seed == m_workload.seed &&
        stampOf(m_dataset->files) == m_graphStamp) {
        return;
    }
    dropProblem();
    m_dataset.reset();
    m_samples.clear();
    const ReadListener listener{
        .onProgress = [&](const std::string& stage,
                          double share) { onProgress({.stage = stage, .share = share, .readingGraph = true}); },
        .onSample = [&](const TableSample& sample) { onSample(m_samples[sample.of] = sample); }};
    listener.onProgress("Reading the graph", 0);
    Dataset dataset = openGraph(workload.graph, workload.seed, listener, threads);
    m_summary = summarise(dataset, workload.graph, threads);
    m_samples.emplace(TableOf::Edges, firstEdgesOf(dataset));
    m_graphStamp = stampOf(dataset.files);
    m_dataset = std::make_shared<Dataset>(std::move(dataset));
    m_workload = workload;
    m_completed = false;
    m_completion = completionOf(*m_dataset, workload.graph);
}

void Workbench::load(const Request& request, const OnProgress& onProgress)
{
    const Workload& workload = request.workload;
    // Faults in these show before a long read.
    const bool searches = parseTask(workload.task) == Task::Search;
    const std::optional<ModuleName> module = searches ? std::nullopt : moduleNamed(workload.model);
    ModelFile modelFile{.name = workload.model};
    if (module) {
        requireRunnable(*module, request);
    } else {
        modelFile =
            openModel(workload.model.empty() || moduleNamed(workload.model) ? usualModel(false) : workload.model);
        settingsOf(modelFile);
    }
    read(workload, onProgress);
    if (workload.model.empty()) {
        const bool onStream = !m_dataset->events.times.empty() && workload.task != "minibatch" &&
                              (workload.predict.empty() || workload.predict == "links");
        modelFile = openModel(usualModel(onStream));
    }
    if (!m_completed && workload.task != "bfs") {
        completeDataset(*m_dataset, workload.graph, workload.seed);
        m_completed = true;
    }
    // Training to the end builds on the prepared variants, and changes nothing of them.
    m_workload.epochs = workload.epochs;
    m_workload.seeds = workload.seeds;
    m_workload.targetAccuracy = workload.targetAccuracy;
    const std::string stamp = module ? stampOf({workload.weightsFile, module->file}) + pythonFor("pyg", request.pythons)
                                     : stampOf({workload.weightsFile});
    if (!m_problem || workload != m_workload || (!module && modelFile != m_modelFile) || stamp != m_modelStamp) {
        dropProblem();
        m_workload = workload;
        m_modelFile = modelFile;
        m_modelStamp = stamp;
        m_modulePythons = request.pythons;
        if (module) {
            onProgress({.stage = "Translating the module"});
        }
        m_problem = std::make_unique<Problem>(problemFor(workload.seed));
        m_checker = std::make_unique<Checker>(*m_problem, m_cancellation);
    }
}

GraphSummary Workbench::summaryOfProblem() const
{
    GraphSummary summary = m_summary;
    std::erase_if(summary.assumptions, [this](const std::string& assumption) {
        const bool ofClasses = assumption == m_completion.classNote;
        return m_problem->task == Task::Search ? ofClasses || assumption == m_completion.featureNote
                                               : ofClasses && m_problem->stream;
    });
    return summary;
}

Problem Workbench::problemOfModule(const ModuleName& name, const Workload& workload)
{
    TranslatedModule translated = translateModule(name, m_dataset, workload, m_modulePythons, m_cancellation);
    m_modelFile = std::move(translated.file);
    m_notes = std::move(translated.notes);
    std::ranges::copy(translated.problem.model.warnings, std::back_inserter(m_notes));
    std::ranges::copy(translated.problem.objective.assumptions, std::back_inserter(m_notes));
    return std::move(translated.problem);
}

Problem Workbench::problemFor(std::uint64_t seed)
{
    if (m_problem && m_problem->module && seed == m_problem->seed) {
        return *m_problem;
    }
    Workload workload = m_workload;
    workload.seed = seed;
    workload.threads = threadsOf(workload);
    if (const std::optional<ModuleName> module = moduleNamed(m_modelFile.name)) {
        return problemOfModule(*module, workload);
    }
    Problem problem = makeProblem(m_dataset, m_modelFile, workload);
    m_notes = problem.model.warnings;
    std::ranges::copy(problem.objective.assumptions, std::back_inserter(m_notes));
    if (problem.stream && problem.stream->unit() > 1) {
        m_notes.push_back(std::format("The stream is so long that time is counted in units of {:g} of the file's.",
                                      problem.stream->unit()));
    }
    if (!workload.weightsFile.empty() && problem.task != Task::Search) {
        problem.weights = loadWeights(problem.model, workload.weightsFile, m_notes);
    }
    return problem;
}

std::vector<const Optimization*> Workbench::optimizationsFor(const Backend& backend) const
{
    const std::string kind = workKind(m_workload.task, m_problem->stream != nullptr);
    const std::map<std::string, std::string> invalid = whyNotOn(*m_problem);
    std::vector<const Optimization*> usable;
    for (const Optimization& each : allOptimizations()) {
        if (each.whyNot(backend).empty() && each.whyNotFor(kind).empty() && !invalid.contains(std::string(each.name))) {
            usable.push_back(&each);
        }
    }
    return usable;
}

const std::vector<Partitioning>& Workbench::partitionings(int parts)
{
    if (m_partitionings.first != parts) {
        m_partitionings = {parts, partitionEveryWay(*m_problem, parts)};
    }
    return m_partitionings.second;
}

void Workbench::keepOnly(const std::vector<Variant>& variants, const Pythons& pythons)
{
    if (std::exchange(m_pythons, pythons) != pythons) {
        m_contestants.clear();
    }
    auto before = std::exchange(m_contestants, {});
    for (const Variant& variant : variants) {
        const auto kept = std::ranges::find_if(before, [&](const auto& entry) {
            return entry.second && entry.second->record().failure.empty() && entry.first.text() == variant.text();
        });
        m_contestants.emplace_back(variant, kept != before.end() ? std::move(kept->second) : nullptr);
    }
}

bool Workbench::holdsContestants() const
{
    return std::ranges::any_of(m_contestants, [](const auto& entry) { return entry.second != nullptr; });
}

Contestant& Workbench::contestant(std::size_t index, const Contestant::OnStage& onStage)
{
    auto& [variant, contestant] = m_contestants.at(index);
    if (!contestant) {
        contestant = std::make_unique<Contestant>(*m_problem, variant, m_pythons, *m_checker, m_cancellation, onStage);
    }
    return *contestant;
}

void Workbench::dropProblem()
{
    m_contestants.clear();
    m_checker.reset();
    m_partitionings = {};
    m_problem.reset();
}

} // namespace gnnscope
