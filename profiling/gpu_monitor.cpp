#include "profiling/gpu_monitor.h"

#include <dlfcn.h>

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <thread>

namespace gnnscope {
namespace {

/// The few functions that we need are declared by their use, since not every toolkit has NVML's header.
class Nvml {
public:
    Nvml(const char* library, const std::string& busId) : m_library(dlopen(library, RTLD_NOW | RTLD_NODELETE))
    {
        m_started = call("nvmlInit_v2");
        if (!m_started || !call("nvmlDeviceGetHandleByPciBusId_v2", busId.c_str(), &m_device)) {
            m_device = nullptr;
        }
    }

    ~Nvml()
    {
        if (m_started) {
            call("nvmlShutdown");
        }
    }

    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;

    std::optional<GpuSample> sample(double milliseconds) const
    {
        struct {
            unsigned processors, memory;
        } percent{};
        struct {
            std::uint64_t total, free, used;
        } bytes{};
        if (!ask("nvmlDeviceGetUtilizationRates", &percent) || !ask("nvmlDeviceGetMemoryInfo", &bytes)) {
            return std::nullopt;
        }
        return GpuSample{milliseconds, percent.processors / 100.0, static_cast<std::int64_t>(bytes.used)};
    }

    std::optional<double> joules() const
    {
        std::uint64_t millijoules = 0;
        return ask("nvmlDeviceGetTotalEnergyConsumption", &millijoules)
                   ? std::optional(static_cast<double>(millijoules) / 1e3)
                   : std::nullopt;
    }

private:
    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const
    {
        void* function = m_library != nullptr ? dlsym(m_library, name) : nullptr;
        return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
    }

    bool ask(const char* name, void* answer) const { return m_device != nullptr && call(name, m_device, answer); }

    void* m_library;
    bool m_started = false;
    void* m_device = nullptr;
};

} // namespace

void monitorGpu(const std::string& busId, const std::function<void()>& pass, Run& run, double leastMs,
                const char* library)
{
    for (const Metric* shown : {&metric::gpuUtilization, &metric::gpuMemory, &metric::gpuEnergy}) {
        run.metrics.setUnavailable(*shown, "NVML does not tell it for this GPU. See whether nvidia-smi does.");
    }
    run.gpuSamples.clear();
    const Nvml nvml(library, busId);
    const std::optional<double> joulesBefore = nvml.joules();
    if (!joulesBefore && !nvml.sample(0)) {
        return;
    }
    const Stopwatch elapsed;
    int passes = 0;
    {
        const std::jthread sampler([&](const std::stop_token& stop) {
            constexpr std::chrono::milliseconds interval(50);
            std::mutex unused;
            std::unique_lock lock(unused);
            do {
                std::condition_variable_any().wait_for(lock, stop, interval, [] { return false; });
                if (const std::optional<GpuSample> sample = nvml.sample(elapsed.milliseconds())) {
                    run.gpuSamples.push_back(*sample);
                }
            } while (!stop.stop_requested());
        });
        do {
            pass();
            ++passes;
        } while (elapsed.milliseconds() < leastMs);
    }
    if (const std::optional<double> joules = nvml.joules(); joules > joulesBefore && joules && joulesBefore) {
        run.metrics.set(metric::gpuEnergy, (*joules - *joulesBefore) / passes);
    }
    if (!run.gpuSamples.empty()) {
        // NVML's figure covers up to a second before it, so only the last is of these passes alone.
        run.metrics.set(metric::gpuUtilization, run.gpuSamples.back().utilization);
        run.metrics.set(metric::gpuMemory,
                        static_cast<double>(std::ranges::max(run.gpuSamples, {}, &GpuSample::usedBytes).usedBytes));
    }
}

} // namespace gnnscope
