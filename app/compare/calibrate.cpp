#include "app/compare/calibrate.h"

#include "engine/memory/arena.h"
#include "engine/traversal/calibration.h"
#include "support/files.h"

namespace gnnscope {

std::vector<DecisionTree> calibrateAndStore(int threads, double seconds, const Cancellation& cancellation,
                                            const Workbench::OnProgress& onProgress)
{
    threads = threads > 0 ? threads : thisMachine().cores;
    create_directories(machineFolder());
    requireWritable(treeFileFor(Processors::Cpu, threads));
    std::optional<HostBlocks> memory;
    const std::vector<DecisionTree> trees = calibrate(
        {.threads = threads,
         .seconds = seconds,
         .gpu = gpuIfAny(),
         .newAllocator = [&] { return memory.emplace(true).allocator(); },
         .onProgress = [&](const std::string& graph, double share) { onProgress({"Calibrating on " + graph, share}); }},
        cancellation);
    for (const DecisionTree& tree : trees) {
        writeFileWhole(treeFileFor(tree.processors, threads), tree.text());
    }
    return trees;
}

} // namespace gnnscope
