#include "app/report/method.h"

#include "app/views/cells.h"
#include "app/views/labels.h"
#include "profiling/cache_geometry.h"
#include "support/quantities.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

std::string machineParagraph(const Comparison& comparison)
{
    const Machine& machine = comparison.machine;
    std::vector<std::string> caches;
    caches.reserve(machine.caches.size());
    for (const CacheLevel& level : machine.caches) {
        caches.push_back(std::format("L{} {} ({} ways, {})", caches.size() + 1,
                                     formatBytes(static_cast<double>(level.bytes)), level.ways,
                                     level.shared ? "shared" : "for each core"));
    }
    return std::format("Machine: {}, {}, {} of memory, {}. Caches: {}.", machine.processor,
                       formatCount(machine.cores, "core"), formatBytes(static_cast<double>(machine.memoryBytes)),
                       machine.system + (machine.gpu.empty() ? "" : ". GPU: " + machine.gpu),
                       caches.empty() ? "unknown" : joined(caches, ", "));
}

} // namespace

std::vector<std::string> methodOf(const Comparison& comparison)
{
    const Build& build = comparison.build;
    std::vector<std::string> paragraphs{
        std::format("All variants had the same data and {}, and each its own memory. Those of one model had the same "
                    "weights. After a warm-up, they "
                    "ran in {} in shuffled order.{}",
                    formatCount(comparison.workload.threads, "thread"),
                    formatCount(comparison.rounds, "interleaved round"),
                    comparison.stopReason.empty() ? "" : " The rounds ended because " + comparison.stopReason + "."),
        "A speed-up is the median of the ratios within a round. Its 95% interval is a pair of order statistics and "
        "needs six rounds. "
        "The verdict is faster or slower when the whole interval lies beyond ±2%, same when it lies within, and "
        "otherwise inconclusive.",
        "Preparation is timed apart. Operator times, page faults and the cache simulation come from passes of their "
        "own.",
        std::format("Simulated caches have {} sizes ({}) and evict the least recently used line. The kernels' own "
                    "loops feed them, without prefetches.",
                    comparison.whatIf.caches.empty() ? "this machine's" : "chosen",
                    cachesText(comparison.simulatedCaches))};
    for (const Run& run : comparison.runs) {
        paragraphs.push_back(std::format("{}{}. {}", titleOf(run),
                                         run.instructionSet.empty() ? "" : ", on " + run.instructionSet,
                                         checkCell(run).tip));
    }
    paragraphs.push_back(machineParagraph(comparison));
    paragraphs.push_back(std::format("Measured at {} with gnnscope {}, {}, libtorch {} and Highway {}.",
                                     comparison.created, build.version, build.compiler, build.libtorch, build.highway));
    return paragraphs;
}

} // namespace gnnscope
