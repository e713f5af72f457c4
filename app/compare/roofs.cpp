#include "app/compare/roofs.h"

#include "engine/kernels/cpu/roofs.h"
#include "engine/kernels/cpu/tasks.h"
#include "engine/memory/arena.h"
#include "profiling/records_json.h"
#include "support/files.h"
#include "support/json.h"

#include <nlohmann/json.hpp>
#include <sys/mman.h>

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// Billions a second of what `work` counts. A roof is a limit, so it is the best of several tries.
double bestRate(const std::function<double()>& work)
{
    constexpr int fewestTries = 4;
    constexpr double enoughMs = 60;
    double best = 0;
    const Stopwatch all;
    for (int tries = 0; tries < fewestTries || all.milliseconds() < enoughMs; ++tries) {
        const Stopwatch one;
        const double done = work();
        best = std::max(best, done / static_cast<double>(one.nanoseconds()));
    }
    return best;
}

double readingRate(const KernelContext& context, std::int64_t bytes)
{
    constexpr std::int64_t leastInATry = 128 << 20;
    constexpr std::int64_t leastOfAThread = 4096;
    bytes = std::max(bytes, leastOfAThread * context.threads);
    HostBlocks memory(true);
    const std::span numbers(static_cast<float*>(memory.allocator()(bytes)), bytes / sizeof(float));
    std::ranges::fill(numbers, 0);
    return bestRate([&] { return readRepeatedly(context, numbers, 1 + (leastInATry / bytes)); });
}

/// With the page's return to the system, which a freed tensor pays too.
double faultMicroseconds(const KernelContext& context)
{
    constexpr std::int64_t pageBytes = 4096;
    constexpr std::int64_t pages = 8192;
    return 1e-3 / bestRate([&] {
               auto* start = static_cast<char*>(
                   mmap(nullptr, pages * pageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
               if (start == MAP_FAILED) {
                   throw std::bad_alloc();
               }
               const std::int64_t before = pageFaultCount();
               runTasks(context, splitEvenly(context, pages, pageBytes), [&](const TaskRange& range) {
                   for (std::int64_t page = range.begin; page < range.end; ++page) {
                       start[page * pageBytes] = 1;
                   }
               });
               munmap(start, pages * pageBytes);
               return static_cast<double>(std::max<std::int64_t>(1, pageFaultCount() - before));
           });
}

/// Whether other programs leave these threads their cores.
bool undisturbed(int threads)
{
    const KernelContext context{.instructions = findInstructionSet("best"),
                                .threads = std::min(threads, thisMachine().cores)};
    const Stopwatch clock;
    const double before = processorMilliseconds();
    bestRate([&] { return multiplyAndAdd(context, 1'000'000); });
    return processorMilliseconds() - before > 0.8 * context.threads * clock.milliseconds();
}

/// cuBLAS on square matrices, and a copy that outgrows the caches.
void measureGpu(Gpu& gpu, Roofs& roofs)
{
    const std::int64_t side = std::int64_t{32} * gpu.facts().multiprocessors;
    const std::int64_t rows = 4 * side;
    const auto release = [&](void* start) { gpu.release(start); };
    std::unique_ptr<void, decltype(release)> room(nullptr, release);
    try {
        room.reset(gpu.allocate(2 * rows * side * sizeof(float)));
    } catch (const std::runtime_error&) {
        // A GPU that is full has no roofs for now, which is no reason to lose the comparison.
        return;
    }
    auto* input = static_cast<float*>(room.get());
    float* output = input + (rows * side);
    gpu.fillWithZeros({input, rows, side});
    roofs.gpuGigaflops = bestRate([&] {
        gpu.transform({input, side, side}, {input, side, side}, {}, {output, side, side});
        gpu.wait();
        return static_cast<double>(2 * side * side * side);
    });
    roofs.gpuGigabytes = bestRate([&] {
        gpu.pointwise({input, rows, side}, {.relu = true}, {output, rows, side});
        gpu.wait();
        return static_cast<double>(2 * rows * side * sizeof(float));
    });
}

} // namespace

Roofs measureRoofs(int threads, bool withGpu, std::string_view instructionSet)
{
    const int cores = std::min(threads, thisMachine().cores);
    const KernelContext context{.instructions = findInstructionSet(instructionSet), .threads = cores};
    Roofs roofs{.threads = threads,
                .gigaflops = bestRate([&] { return multiplyAndAdd(context, 1'000'000); }),
                .faultMicroseconds = faultMicroseconds(context)};
    std::int64_t held = 32 << 20;
    for (const CacheLevel& level : thisMachine().caches) {
        held = level.bytes * (level.shared ? 1 : cores);
        // Other programs have a part of a shared level.
        roofs.cacheGigabytes.push_back(readingRate(context, held / (level.shared ? 4 : 2)));
    }
    roofs.memoryGigabytes = readingRate(context, std::min(8 * held, availableMemoryBytes() / 4));
    if (withGpu) {
        measureGpu(*gpuModule().gpu, roofs);
    }
    return roofs;
}

Roofs storedRoofs(int threads, bool withGpu, bool afresh)
{
    const std::filesystem::path file =
        machineFolder() / std::format("roofs-{}{}.json", threads,
                                      withGpu ? std::format("-gpu{}", gpuModule().gpu->facts().multiprocessors) : "");
    try {
        if (const Roofs stored = parseJson(readSmallFile(file, 1 << 16)); !afresh && stored.gigaflops > 0) {
            return stored;
        }
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): there are none yet, or they are damaged
    }
    // What a busy machine gives is too low to keep, and serves this process alone.
    static std::map<std::filesystem::path, Roofs> forNow;
    if (forNow.contains(file) && !afresh) {
        return forNow.at(file);
    }
    const bool quietBefore = undisturbed(threads);
    const Roofs& roofs = forNow[file] = measureRoofs(threads, withGpu);
    try {
        if (quietBefore && undisturbed(threads) && (!withGpu || roofs.gpuGigaflops > 0)) {
            create_directories(machineFolder());
            writeFileWhole(file, jsonText(roofs, 2));
        }
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): they are then measured again the next time
    }
    return roofs;
}

} // namespace gnnscope
