#include "app/cli/commands.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "app/compare/roofs.h"
#include "engine/distributed/launcher/launch_command.h"
#include "engine/frameworks/python.h"
#include "engine/kernels/cpu/roofs.h"
#include "engine/kernels/interface/gpu.h"
#include "engine/traversal/decision_tree.h"
#include "profiling/cache_geometry.h"
#include "profiling/counters.h"
#include "support/quantities.h"
#include "support/subprocess.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>
#include <iostream>

namespace gnnscope {
namespace {

struct Diagnosis {
    std::string name;
    bool available = true;
    std::string text; ///< what was found, or the cause and the remedy
};

Diagnosis attempted(std::string name, const std::function<std::string()>& probe)
{
    try {
        return {name, true, probe()};
    } catch (const std::runtime_error& error) {
        return {std::move(name), false, error.what()};
    }
}

Diagnosis ofReading(std::string name, const Readings& readings, const Metric& metric)
{
    const bool available = readings.value(metric).has_value();
    return {std::move(name), available, available ? "It can be read." : readings.find(metric)->reason};
}

Diagnosis ofProgram(std::string name, const std::vector<std::string>& command, const std::string& remedy)
{
    const Captured answer = capture(command);
    const std::string version = answer.lines.empty() ? answer.complaint : answer.lines.back();
    return {std::move(name), answer.status == 0, answer.status == 0 ? version : remedy};
}

Diagnosis ofNoise(const KernelContext& context)
{
    constexpr double tolerable = 0.03;
    std::vector<double> times(60);
    std::ranges::generate(times, [&] {
        const Stopwatch clock;
        multiplyAndAdd(context, 4'000'000);
        return clock.milliseconds();
    });
    const double noise = relativeSpread(times);
    return {"Quiet machine", noise <= tolerable,
            std::format("A fixed loop's time varies by ±{} (measured).{}", formatShare(noise),
                        noise <= tolerable
                            ? ""
                            : " Close other programs, use mains power, or leave a core free with --threads.")};
}

std::string countOnGpu()
{
    const GpuModule& module = gpuModule();
    constexpr int count = 256;
    void* room = module.gpu->allocate(count * sizeof(float));
    const std::shared_ptr<void> owner(room, [&](void* start) { module.gpu->release(start); });
    const auto pass = [&](const GpuProfiler::Mark& mark) {
        mark(0);
        module.gpu->pointwise({static_cast<float*>(room), 1, count}, {.relu = true},
                              {static_cast<float*>(room), 1, count});
        module.gpu->wait();
    };
    module.profiler->count(pass, 1);
    return "They can be read.";
}

std::string roofsText(const Roofs& roofs)
{
    std::string text =
        std::format("{} GFLOP/s with {}", formatSignificant(roofs.gigaflops), formatCount(roofs.threads, "thread"));
    for (std::size_t level = 0; level < roofs.cacheGigabytes.size(); ++level) {
        text += std::format(", L{} {} GB/s", level + 1, formatSignificant(roofs.cacheGigabytes[level]));
    }
    text += std::format(", memory {} GB/s", formatSignificant(roofs.memoryGigabytes));
    if (roofs.gpuGigaflops > 0) {
        text += std::format("; GPU {} GFLOP/s, {} GB/s", formatSignificant(roofs.gpuGigaflops),
                            formatSignificant(roofs.gpuGigabytes));
    }
    return text + " (measured now).";
}

} // namespace

int doctorCommand(const Options& options)
{
    const Machine& machine = thisMachine();
    const int threads = options.request.workload.threads > 0 ? options.request.workload.threads : machine.cores;
    const KernelContext context{.threads = threads};
    Readings hardware;
    measureHardware([&] { multiplyAndAdd(context, 1'000'000); }, hardware);
    const auto ofFramework = [&](std::string label, const std::string& name, std::string_view module) {
        return ofProgram(
            std::move(label),
            {pythonFor(name, options.request.pythons), "-c", std::format("import {0}; print({0}.__version__)", module)},
            std::format("It cannot be imported. Run scripts/frameworks {}, or name a Python with --python.", name));
    };
    const bool calibrated = exists(treeFileFor(Processors::Cpu, threads));
    const std::vector<Diagnosis> all{
        {"Processor", true,
         std::format("{}, {}, {} free of {}", machine.processor, formatCount(machine.cores, "core"),
                     formatBytes(static_cast<double>(availableMemoryBytes())),
                     formatBytes(static_cast<double>(machine.memoryBytes)))},
        {"Instruction sets", true, joined(namesOf(instructionSets()), ", ")},
        {"Cache sizes", !machine.caches.empty(),
         machine.caches.empty() ? "The system does not tell. Name them with --caches." : cachesText(machine.caches)},
        ofNoise(context),
        attempted("Roofs", [&] { return roofsText(storedRoofs(threads, gpuIfAny() != nullptr, true)); }),
        ofReading("Hardware counters", hardware, metric::instructionsPerCycle),
        ofReading("Energy", hardware, metric::energy),
        attempted("GPU", [] { return gpuModule().gpu->facts().name; }),
        gpuIfAny() != nullptr ? attempted("CUPTI counters", countOnGpu)
                              : Diagnosis{"CUPTI counters", false, "They need a GPU."},
        ofFramework("PyG", "pyg", "torch_geometric"),
        ofFramework("DGL", "dgl", "dgl"),
        {"Search tree", calibrated,
         calibrated ? "It was trained here." : "The one that ships is used. Run gnnscope calibrate."},
        attempted("MPI", [] { return std::format("Ranks start through {}.", mpiLauncher()); }),
        ofProgram("ssh", {"ssh", "-V"}, "Install OpenSSH's client to use --host."),
        ofProgram("Slurm", {"sbatch", "--version"}, "sweep --slurm runs on a cluster's login node.")};
    nlohmann::json json;
    Table table{.columns = {{"What", false}, {"There", false}, {"", false}}};
    for (const Diagnosis& each : all) {
        json["checks"].push_back({{"name", each.name}, {"available", each.available}, {"detail", each.text}});
        table.rows.push_back({{{each.name}, {each.available ? "yes" : "no"}, {each.text}}});
    }
    options.json ? printJson(json) : static_cast<void>(std::cout << tableText(table));
    return 0;
}

} // namespace gnnscope
