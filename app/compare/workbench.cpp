#include "app/compare/workbench.h"

#include "app/compare/distribution.h"
#include "engine/formats/open_graph.h"
#include "engine/formats/parts/parts_folder.h"
#include "engine/graph/completion.h"
#include "engine/graph/summary.h"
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

LoadedModel::Origin originOf(Workload workload, const Pythons& pythons)
{
    // Training to the end builds on the prepared variants, and changes nothing of them.
    workload.epochs = 0;
    workload.seeds = 1;
    workload.targetAccuracy = 0;
    workload.threads = threadsOf(workload);
    if (const std::optional<ModuleName> module = moduleNamed(workload.model)) {
        return {workload,
                {.name = workload.model},
                {{"pyg", pythonFor("pyg", pythons)}},
                stampOf({workload.weightsFile, module->file})};
    }
    return {workload, openModel(workload.model), {}, stampOf({workload.weightsFile})};
}

void requireLoadable(const std::string& model, const Request& request)
{
    const std::optional<ModuleName> module = moduleNamed(model);
    if (!module) {
        settingsOf(openModel(model));
        return;
    }
    if (module->isExample()) {
        return;
    }
    if (!request.allowsPython) {
        throw InputError(std::format(
            "{} is Python code, which runs only when you name it with --model, or allow it with --allow-python",
            model));
    }
    constexpr std::uintmax_t largestFile = 16 << 20;
    readSmallFile(module->file, largestFile);
}

} // namespace

void Workbench::read(const Workload& workload, const OnProgress& onProgress, const OnSample& onSample)
{
    const int threads = threadsOf(workload);
    if (m_dataset && workload.graph == m_workload.graph && workload.seed == m_workload.seed &&
        stampOf(m_dataset->files) == m_graphStamp) {
        return;
    }
    dropModels();
    m_dataset.reset();
    m_samples.clear();
    std::string lastStage;
    Stopwatch sinceStage;
    const ReadListener listener{
        .onProgress =
            [&](const std::string& stage, double share) {
                if (std::exchange(lastStage, stage) != stage) {
                    sinceStage = {};
                }
                onProgress({.stage = stage,
                            .share = share,
                            .readingGraph = true,
                            .secondsLeft = secondsLeft(sinceStage, share)});
            },
        .onSample = [&](const TableSample& sample) { onSample(m_samples[sample.of] = sample); }};
    listener.onProgress("Reading the graph", 0);
    Dataset dataset = openGraph(workload.graph, workload.seed, listener, threads, StoredFeatures::LeftOnDisk);
    m_summary = summarise(dataset, workload.graph, threads);
    m_samples.emplace(TableOf::Edges, firstEdgesOf(dataset));
    m_graphStamp = stampOf(dataset.files);
    m_dataset = std::make_shared<Dataset>(std::move(dataset));
    m_workload = workload;
    m_completed = false;
    m_completion = completionOf(*m_dataset, workload.graph);
}

void Workbench::loadFeaturesUnlessOnRanks(const Request& request, const OnProgress& onProgress)
{
    if (!m_dataset->featuresOnDisk) {
        return;
    }
    const auto isOnRanks = [](const VariantChoice& choice) { return hasRanks(Variant(choice.text)); };
    const auto isModule = [](const std::string& model) { return moduleNamed(model).has_value(); };
    const bool mayBeStream = !m_dataset->events.times.empty() && request.variants.empty();
    if (request.study == Study::None && !mayBeStream && std::ranges::all_of(request.variants, isOnRanks) &&
        std::ranges::none_of(request.models(), isModule)) {
        return;
    }
    onProgress({.stage = "Reading the features", .readingGraph = true});
    dropModels();
    loadFeatures(*m_dataset);
}

void Workbench::load(const Request& request, const OnProgress& onProgress)
{
    Workload workload = request.workload;
    const bool searches = parseTask(workload.task) == Task::Search;
    if (searches && moduleNamed(workload.model)) {
        workload.model = usualModel(false);
    }
    // Faults in these show before a long read.
    for (const std::string& model : searches ? std::vector{workload.model} : request.models()) {
        if (!model.empty()) {
            requireLoadable(model, request);
        }
    }
    read(workload, onProgress);
    loadFeaturesUnlessOnRanks(request, onProgress);
    if (workload.model.empty()) {
        const bool onStream = !m_dataset->events.times.empty() && workload.task != "minibatch" &&
                              (workload.predict.empty() || workload.predict == "links");
        workload.model = m_dataset->types.empty() ? usualModel(onStream) : usualTypedModel;
    }
    if (!m_completed && !searches) {
        completeDataset(*m_dataset, workload.graph, workload.seed);
        m_completed = true;
    }

    const LoadedModel::Origin origin = originOf(workload, request.pythons);
    if (m_models.empty() || model().origin() != origin) {
        dropModels();
        m_models = {loadModel(origin, onProgress)};
        m_changes = {{}};
    }
    std::vector models{m_models.front()};
    std::vector<ModelChange> changes{{}};
    for (const VariantChoice& choice : request.variants) {
        if (const ModelChange change = Variant(choice.text).modelChange();
            !searches && std::ranges::count(changes, change) == 0) {
            try {
                models.push_back(loadOther(change, request, onProgress));
            } catch (const InputError& error) {
                throw InputError(std::format("variant {}: {}", inQuotes(choice.text), error.what()));
            }
            changes.push_back(change);
        }
    }
    m_models = std::move(models);
    m_changes = std::move(changes);
}

std::shared_ptr<LoadedModel> Workbench::loadModel(LoadedModel::Origin origin, const OnProgress& onProgress) const
{
    for (const std::shared_ptr<LoadedModel>& loaded : m_models) {
        if (loaded->origin() == origin) {
            return loaded;
        }
    }
    if (moduleNamed(origin.file.name)) {
        onProgress({.stage = "Translating the module"});
    }
    return std::make_shared<LoadedModel>(std::move(origin), m_dataset, m_cancellation);
}

std::shared_ptr<LoadedModel> Workbench::loadOther(const ModelChange& change, const Request& request,
                                                  const OnProgress& onProgress) const
{
    Workload workload = model().origin().workload;
    workload.settings = problem().model.settings;
    if (!change.model.empty() && change.model != workload.model) {
        // Two models are compared at the same size, as far as they share settings. Only its code knows a module's.
        workload.model = change.model;
        const std::vector<ModelSetting> declared =
            moduleNamed(change.model) ? std::vector<ModelSetting>() : settingsOf(openModel(change.model));
        std::erase_if(workload.settings, [&](const auto& setting) {
            return std::ranges::count(declared, setting.first, &ModelSetting::name) == 0;
        });
    }
    for (const auto& [name, value] : change.settings) {
        workload.settings[name] = value;
    }
    if (workload.model == model().origin().workload.model && workload.settings == problem().model.settings) {
        return m_models.front();
    }
    workload.weightsFile.clear();
    std::shared_ptr<LoadedModel> other = loadModel(originOf(workload, request.pythons), onProgress);
    if ((other->problem().stream != nullptr) != (problem().stream != nullptr)) {
        throw InputError("a temporal model and a static one do different work, and cannot be compared");
    }
    return other;
}

const std::shared_ptr<LoadedModel>& Workbench::sharedModelOf(const Variant& variant) const
{
    return m_models.at(std::ranges::find(m_changes, variant.modelChange()) - m_changes.begin());
}

GraphSummary Workbench::summaryOfProblem() const
{
    GraphSummary summary = m_summary;
    std::erase_if(summary.assumptions, [this](const std::string& assumption) {
        const bool ofClasses = assumption == m_completion.classNote;
        return problem().task == Task::Search ? ofClasses || assumption == m_completion.featureNote
                                              : ofClasses && problem().stream;
    });
    return summary;
}

std::vector<const Optimization*> Workbench::optimizationsFor(const Variant& variant) const
{
    const std::string kind = workKind(model().origin().workload.task, problem().stream != nullptr);
    const std::map<std::string, std::string> invalid = whyNotOn(modelOf(variant).problem());
    std::vector<const Optimization*> usable;
    for (const Optimization& each : allOptimizations()) {
        if (each.whyNot(variant.backend()).empty() && each.whyNotFor(kind).empty() &&
            !invalid.contains(std::string(each.name))) {
            usable.push_back(&each);
        }
    }
    return usable;
}

const std::vector<Partitioning>& Workbench::partitionings(int parts)
{
    if (m_partitionings.first != parts) {
        m_partitionings = {parts, partitionEveryWay(problem(), parts)};
    }
    return m_partitionings.second;
}

const std::vector<Partitioning>& Workbench::scaledPartitionings(const std::string& method)
{
    if (!m_scaledPartitionings.contains(method)) {
        m_scaledPartitionings[method] = partitionAtEveryScale(problem(), method);
    }
    return m_scaledPartitionings.at(method);
}

void Workbench::keepOnly(const std::vector<Variant>& variants, const OtherPrograms& others)
{
    if (std::exchange(m_others, others) != others) {
        m_entries.clear();
    }
    std::vector<Entry> before = std::exchange(m_entries, {});
    for (const Variant& variant : variants) {
        Entry& entry = m_entries.emplace_back(variant.withLabel(""), sharedModelOf(variant));
        const auto kept = std::ranges::find_if(before, [&](const Entry& old) {
            return old.contestant && old.contestant->record().failure.empty() && old.model == entry.model &&
                   old.variant.text() == entry.variant.text();
        });
        if (kept != before.end()) {
            entry.contestant = std::move(kept->contestant);
        }
    }
}

bool Workbench::holdsContestants() const
{
    return std::ranges::any_of(m_entries, [](const Entry& entry) { return entry.contestant != nullptr; });
}

Contestant& Workbench::contestant(std::size_t index, const Contestant::OnStage& onStage)
{
    auto& [variant, loaded, contestant] = m_entries.at(index);
    if (!contestant) {
        contestant = std::make_unique<Contestant>(loaded->problem(), variant, m_others, loaded->checker(),
                                                  m_cancellation, onStage);
    }
    return *contestant;
}

void Workbench::dropModels()
{
    m_entries.clear();
    m_partitionings = {};
    m_scaledPartitionings.clear();
    m_models.clear();
}

} // namespace gnnscope
