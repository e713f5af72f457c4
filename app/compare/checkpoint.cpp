#include "app/compare/checkpoint.h"

#include "engine/distributed/snapshot_fields.h"
#include "profiling/records_json.h"
#include "support/json.h"
#include "support/text.h"

#include <format>

namespace gnnscope {

// Checkpoints hold these names, so none may change.
GNNSCOPE_BUNDLED(Epoch, elapsedMs, loss, trainingScore, validationScore, testScore)
GNNSCOPE_BUNDLED(Training, epochs, best, testAuc, evaluationMs, weights, accuracyByBand, predictedClasses, diverged)
GNNSCOPE_BUNDLED(Checkpoint, snapshot, training, merit)

std::filesystem::path checkpointFile(const std::filesystem::path& folder, const Workload& workload,
                                     const Problem& problem, const Variant& variant)
{
    Workload lasting = workload;
    lasting.epochs = lasting.seeds = lasting.threads = 0;
    lasting.targetAccuracy = 0;
    lasting.groups.clear();
    const Graph& graph = problem.dataset->graph;
    const std::string identity =
        std::format("{} {} {} {} {}", jsonText(lasting), variant.withLabel("").text(),
                    problem.recipe ? problem.recipe->file.text : "", graph.nodeCount(), graph.edgeCount());
    constexpr std::size_t digits = 12;
    std::filesystem::path file =
        folder / std::format("{}-seed-{}.checkpoint", digestOf(identity).substr(0, digits), problem.seed);
    std::error_code reportedBelow;
    std::filesystem::create_directories(folder, reportedBelow);
    requireWritable(file);
    return file;
}

void saveCheckpoint(const std::filesystem::path& file, const Checkpoint& checkpoint)
{
    saveBundle(file, checkpoint);
}

std::optional<Checkpoint> loadCheckpoint(const std::filesystem::path& file)
{
    return std::filesystem::exists(file) ? std::optional(loadBundle<Checkpoint>(file)) : std::nullopt;
}

} // namespace gnnscope
