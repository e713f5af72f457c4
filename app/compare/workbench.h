#pragma once

#include "app/compare/contestant.h"
#include "app/protocol/messages.h"
#include "engine/graph/completion.h"
#include "engine/language/model_file.h"

#include <memory>

namespace gnnscope {

/// Keeps the graph, the reference and the prepared variants from one comparison to the next, so that a toggle pays
/// only for what it changed. A file that changed on disk is read again.
class Workbench {
public:
    explicit Workbench(const Cancellation& cancellation) : m_cancellation(cancellation) {}

    using OnProgress = std::function<void(const Progress&)>;
    using OnSample = std::function<void(const TableSample&)>;

    /// The graph alone, as it is.
    void
    read(const Workload& workload, const OnProgress& onProgress, const OnSample& onSample = [](const TableSample&) {});
    /// The graph, completed for the model, and the model.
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
    const Problem& problem() const { return *m_problem; }
    /// Without the assumptions that the problem does not rest on.
    GraphSummary summaryOfProblem() const;
    /// The same with another seed for its weights, and for its split if the data has none.
    Problem problemFor(std::uint64_t seed);
    const std::vector<std::string>& notes() const { return m_notes; }
    const Dataset& dataset() const { return *m_dataset; }
    const ModelFile& modelFile() const { return m_modelFile; }

    /// Those that the back end can take on this workload.
    std::vector<const Optimization*> optimizationsFor(const Backend& backend) const;

    /// Kept while the number of parts stays.
    const std::vector<Partitioning>& partitionings(int parts);

    /// Frees the contestants that these variants do not need.
    void keepOnly(const std::vector<Variant>& variants, const Pythons& pythons);
    /// So that the next ones are prepared anew.
    void dropContestants() { m_contestants.clear(); }
    /// Whether any is prepared, and so known to fit.
    bool holdsContestants() const;
    /// For one of the variants last given to keepOnly(). A variant that is given twice gets two.
    Contestant& contestant(std::size_t index, const Contestant::OnStage& onStage = [](std::string_view) {});

    /// Of the last variant that was trained to the end, at its first seed's best epoch.
    Weights trainedWeights;

    const Cancellation& cancellation() const { return m_cancellation; }

private:
    void dropProblem();
    Problem problemOfModule(const ModuleName& name, const Workload& workload);

    const Cancellation& m_cancellation;
    Workload m_workload;
    std::string m_graphStamp;
    std::shared_ptr<Dataset> m_dataset;
    bool m_completed = false;
    Completion m_completion;
    std::map<TableOf, TableSample> m_samples;
    GraphSummary m_summary;
    ModelFile m_modelFile;
    std::string m_modelStamp; ///< of the weights, and of a module's file and its Python
    Pythons m_modulePythons;
    std::vector<std::string> m_notes;
    Pythons m_pythons;
    std::unique_ptr<Problem> m_problem;
    std::unique_ptr<Checker> m_checker;
    std::pair<int, std::vector<Partitioning>> m_partitionings;
    std::vector<std::pair<Variant, std::unique_ptr<Contestant>>> m_contestants;
};

} // namespace gnnscope
