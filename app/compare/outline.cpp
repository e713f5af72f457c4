#include "app/compare/outline.h"

#include "engine/frameworks/user_module.h"
#include "engine/runtime/cost.h"
#include "profiling/cache_geometry.h"
#include "profiling/gpu_models.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <ctime>
#include <format>
#include <random>

namespace gnnscope {
namespace {

std::string newUuid()
{
    std::random_device random;
    const auto bits = [&](int count) { return random() & ((std::uint64_t{1} << count) - 1); };
    return std::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", bits(32), bits(16), bits(12), 0x8000 | bits(14),
                       bits(16), bits(32));
}

} // namespace

void requireSensible(const Request& request)
{
    if (std::ssize(request.variants) > mostVariants || request.rounds < 0 || request.rounds > mostRounds) {
        throw InputError(
            std::format("a comparison has at most {} variants and {} rounds", mostVariants, formatCount(mostRounds)));
    }
    const Workload& workload = request.workload;
    if (workload.epochs < 0 || workload.epochs > mostEpochs || workload.seeds < 1 || workload.seeds > mostSeeds) {
        throw InputError(std::format("training has at most {} epochs and {} seeds", formatCount(mostEpochs),
                                     formatCount(mostSeeds)));
    }
    if ((workload.epochs > 0 && parseTask(workload.task) != Task::Train) ||
        (workload.seeds > 1 && workload.epochs == 0)) {
        throw InputError("--epochs needs --task train or minibatch, and --seeds needs --epochs");
    }
    const WhatIf& whatIf = request.whatIf;
    if (whatIf.parts < 0 || whatIf.parts > mostParts || !(whatIf.linkGigabits > 0) || !(whatIf.linkMicroseconds >= 0) ||
        std::ranges::count(partitionMethods, whatIf.partition) == 0) {
        throw InputError(
            std::format("a graph is cut into at most {} parts, by metis, hash or range, with a link speed above zero",
                        formatCount(mostParts)));
    }
    if (!whatIf.caches.empty()) {
        parseCaches(whatIf.caches);
    }
    if (std::ranges::count(gpuModels, whatIf.gpu, &GpuModel::name) == 0) {
        throw InputError("--gpu-model: " + unknownName("GPU", whatIf.gpu, namesOf(gpuModels)));
    }
}

Comparison newComparison()
{
    return {.uuid = newUuid(),
            .created = formatUtc(std::time(nullptr)) + "Z",
            .build = {.version = GNNSCOPE_VERSION,
                      .compiler = GNNSCOPE_COMPILER,
                      .libtorch = libtorchVersion(),
                      .highway = highwayVersion()}};
}

Comparison describeWorkload(const Workbench& workbench, const Request& request)
{
    const Problem& problem = workbench.problem();
    Comparison outline = newComparison();
    outline.workload = request.workload;
    outline.modelName = problem.model.name;
    outline.modelSource = workbench.model().file().text;
    outline.moduleLines = workbench.model().moduleLines();
    outline.workload.model = workbench.model().file().name;
    outline.temporal = problem.stream != nullptr;
    outline.whyNot = whyNotOn(problem);
    outline.graph = workbench.summaryOfProblem();
    outline.graph.outputWidth = problem.model.sizes.outputs;
    if (const std::shared_ptr<const Schema>& schema = problem.model.sizes.schema;
        schema && !outline.graph.nodeTypes.empty()) {
        outline.graph.inputWidth = std::ranges::max(schema->nodeTypes, {}, &Schema::NodeKind::width).width;
    }
    outline.machine = thisMachine();
    outline.whatIf = request.whatIf;
    outline.simulatedCaches = request.whatIf.caches.empty() ? thisMachine().caches : parseCaches(request.whatIf.caches);
    outline.requestedRounds = request.rounds;
    outline.notes = workbench.model().notes();
    outline.otherFlags.pythons = request.pythons;
    outline.otherFlags.launch = request.launch;
    outline.otherFlags.checkpoints = request.checkpoints;
    if (request.timeLimitSeconds != Request().timeLimitSeconds) {
        outline.otherFlags.timeLimitSeconds = request.timeLimitSeconds;
    }
    if (request.study == Study::Tune) {
        outline.otherFlags.budgetSeconds = request.tuning.seconds;
        outline.otherFlags.allowsLossy = request.tuning.allowsLossy;
        const TuningLimits& limits = request.tuning;
        outline.otherFlags.mostBytes = limits.mostBytes > 0 ? std::optional(limits.mostBytes) : std::nullopt;
        outline.otherFlags.mostAccuracyLoss =
            limits.mostAccuracyLoss >= 0 ? std::optional(limits.mostAccuracyLoss) : std::nullopt;
        outline.reuses = request.tuning.reuses;
    }
    outline.workload.threads = problem.threads;
    if (problem.task != Task::Search) {
        outline.workload.settings = problem.model.settings;
    }
    if (problem.threads > thisMachine().cores) {
        outline.notes.push_back(
            std::format("{} threads share {}.", problem.threads, formatCount(thisMachine().cores, "core")));
    }
    return outline;
}

std::vector<VariantChoice> defaultVariants(const Workbench& workbench, std::vector<std::string>& notes)
{
    if (workbench.problem().task == Task::Search) {
        return {{"cpu-plain", 0}, {"cpu", 1}};
    }
    if (const std::shared_ptr<const UserModule>& module = workbench.problem().module) {
        return {{"pyg", 0}, {module->obstacle.empty() ? "cpu" : "pyg,reuse-buffers", 1}};
    }
    if (const Dataset& dataset = workbench.dataset(); dataset.featuresOnDisk) {
        return {{std::format("cpu,ranks={}", dataset.parts->ownership.parts()), 0}};
    }
    const double needed = estimatedBytes(workbench.problem(), Variant("torch-scatter")) +
                          estimatedBytes(workbench.problem(), Variant("cpu"));
    if (needed < static_cast<double>(availableMemoryBytes())) {
        return {{"torch-scatter", 0}, {"cpu", 1}};
    }
    notes.push_back(
        std::format("torch-scatter is left out: it would need an estimated {} of memory.", formatBytes(needed)));
    return {{"cpu", 1}};
}

} // namespace gnnscope
