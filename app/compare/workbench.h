#pragma once

#include "app/compare/contestant.h"
#include "app/compare/loaded_model.h"
#include "app/protocol/messages.h"
#include "engine/graph/completion.h"
#include "engine/language/model_file.h"

#include <memory>

namespace gnnscope {

/// If the rest of some work goes as fast as the share that is done. 0 if too little is done to tell.
inline double secondsLeft(const Stopwatch& sinceStart, double share)
{
    constexpr double leastMs = 200;
    const double elapsedMs = sinceStart.milliseconds();
    return share > 0 && elapsedMs >= leastMs ? std::max(0.0, elapsedMs / 1e3 * (1 - share) / share) : 0;
}

/// Keeps the graph, the reference and the prepared variants from one comparison to the next, so that a toggle pays
/// only for what it changed. A file that changed on disk is read again.
class Workbench {
public:
    explicit Workbench(const Cancellation& cancellation) : m_cancellation(cancellation) {}

    using OnProgress = std::function<void(const Progress&)>;
    using OnSample = std::function<void(const TableSample&)>;

    /// The graph alone, as it is. A folder of parts keeps its features on disk, unless they were read before.
    void
    read(const Workload& workload, const OnProgress& onProgress, const OnSample& onSample = [](const TableSample&) {});
    /// The graph, completed for the model; the model; and the other models that the variants name.
    void load(const Request& request, const OnProgress& onProgress);
    void load(const Workload& workload, const OnProgress& onProgress)
    {
        load(Request{.workload = workload}, onProgress);
    }

    // Valid after either.
    const GraphSummary& summary() const { return m_summary; }
    /// The file's first rows if it is a table of edges, and otherwise the first edges.
    const std::map<TableOf, TableSample>& samples() const { return m_samples; }

    // Valid after load().
    const LoadedModel& model() const { return *m_models.front(); }
    const Problem& problem() const { return model().problem(); }
    /// Of one of the request's variants, or of one with the same model.
    LoadedModel& modelOf(const Variant& variant) const { return *sharedModelOf(variant); }
    /// Without the assumptions that the problem does not rest on.
    GraphSummary summaryOfProblem() const;
    const Dataset& dataset() const { return *m_dataset; }

    /// Those that the variant's back end can take on its model.
    std::vector<const Optimization*> optimizationsFor(const Variant& variant) const;

    /// Kept while the number of parts stays.
    const std::vector<Partitioning>& partitionings(int parts);
    /// As partitionAtEveryScale() gives them.
    const std::vector<Partitioning>& scaledPartitionings(const std::string& method);

    /// Frees the contestants that these variants do not need.
    void keepOnly(const std::vector<Variant>& variants, const OtherPrograms& others);
    /// So that the next ones are prepared anew.
    void dropContestants() { m_entries.clear(); }
    /// Whether any is prepared, and so known to fit.
    bool holdsContestants() const;
    /// For one of the variants last given to keepOnly(). A variant that is given twice gets two.
    Contestant& contestant(std::size_t index, const Contestant::OnStage& onStage = [](std::string_view) {});

    /// Of the last variant that was trained to the end, at its first seed's best epoch.
    Weights trainedWeights;

    const Cancellation& cancellation() const { return m_cancellation; }

private:
    void dropModels();
    /// Only ranks can do without them, since they read their own.
    void loadFeaturesUnlessOnRanks(const Request& request, const OnProgress& onProgress);
    const std::shared_ptr<LoadedModel>& sharedModelOf(const Variant& variant) const;
    /// Keeps the one that was loaded from the same, if there is one.
    std::shared_ptr<LoadedModel> loadModel(LoadedModel::Origin origin, const OnProgress& onProgress) const;
    std::shared_ptr<LoadedModel> loadOther(const ModelChange& change, const Request& request,
                                           const OnProgress& onProgress) const;

    const Cancellation& m_cancellation;
    Workload m_workload; ///< that the graph was read for
    std::string m_graphStamp;
    std::shared_ptr<Dataset> m_dataset;
    bool m_completed = false;
    Completion m_completion;
    std::map<TableOf, TableSample> m_samples;
    GraphSummary m_summary;
    OtherPrograms m_others;
    std::vector<std::shared_ptr<LoadedModel>> m_models; ///< the workload's first
    std::vector<ModelChange> m_changes;                 ///< which variants ask for each of them with
    std::pair<int, std::vector<Partitioning>> m_partitionings;
    std::map<std::string, std::vector<Partitioning>> m_scaledPartitionings;

    struct Entry {
        Variant variant; ///< without its label
        std::shared_ptr<LoadedModel> model;
        std::unique_ptr<Contestant> contestant;
    };
    std::vector<Entry> m_entries;
};

} // namespace gnnscope
