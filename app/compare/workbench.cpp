#include "app/compare/workbench.h"

#include "engine/formats/linqs.h"
#include "engine/formats/open_graph.h"
#include "engine/graph/summary.h"
#include "support/errors.h"

#include <algorithm>
#include <filesystem>
#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// Changes when a file of the graph does.
std::string stampOf(const fs::path& path)
{
    std::error_code ignored;
    const auto stamp = [&](const fs::path& file) {
        return std::format("{} {};", fs::file_size(file, ignored),
                           fs::last_write_time(file, ignored).time_since_epoch().count());
    };
    if (!fs::is_directory(path, ignored) && !isLinqsFile(path)) {
        return stamp(path);
    }
    std::string stamps;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(isLinqsFile(path) ? path.parent_path() : path, ignored)) {
        stamps += isLinqsFile(entry.path()) ? stamp(entry.path()) : "";
    }
    return stamps;
}

} // namespace

bool Workbench::holdsGraphOf(const Workload& workload) const
{
    return m_dataset && workload.graph == m_workload.graph && workload.seed == m_workload.seed &&
           stampOf(workload.graph.name) == m_graphStamp;
}

void Workbench::load(const Workload& workload)
{
    // Faults in these show before a long read.
    const Task task = parseTask(workload.task);
    const ModelFile modelFile = openModel(workload.model);
    settingsOf(modelFile);
    if (workload.threads < 0 || workload.threads > mostThreads) {
        throw InputError(std::format("threads must be between 1 and {}", mostThreads));
    }

    if (!holdsGraphOf(workload)) {
        dropProblem();
        m_dataset.reset();
        m_graphStamp = stampOf(workload.graph.name);
        Dataset dataset = openGraph(workload.graph, workload.seed);
        completeDataset(dataset, workload.graph, workload.seed);
        m_summary = summarise(dataset);
        m_dataset = std::make_shared<const Dataset>(std::move(dataset));
    }
    if (!m_problem || workload != m_workload || modelFile != m_modelFile) {
        dropProblem();
        m_workload = workload;
        m_modelFile = modelFile;
        m_problem = std::make_unique<Problem>(makeProblem(
            m_dataset, compileModel(modelFile, workload.settings, m_dataset->featureWidth, m_dataset->classes), task,
            workload.threads > 0 ? workload.threads : thisMachine().cores, workload.seed));
        m_checker = std::make_unique<Checker>(*m_problem, m_cancellation);
    }
}

void Workbench::keepOnly(const std::vector<Variant>& variants)
{
    auto before = std::exchange(m_contestants, {});
    for (const Variant& variant : variants) {
        const auto kept = std::ranges::find_if(before, [&](const auto& entry) {
            return entry.second && entry.second->record().failure.empty() && entry.first.text() == variant.text();
        });
        m_contestants.emplace_back(variant, kept != before.end() ? std::move(kept->second) : nullptr);
    }
}

Contestant& Workbench::contestant(std::size_t index)
{
    auto& [variant, contestant] = m_contestants.at(index);
    if (!contestant) {
        contestant = std::make_unique<Contestant>(*m_problem, variant, *m_checker, m_cancellation);
    }
    return *contestant;
}

void Workbench::dropProblem()
{
    m_contestants.clear();
    m_checker.reset();
    m_problem.reset();
}

} // namespace gnnscope
