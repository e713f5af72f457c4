// Hardware counters from CUPTI's range profiler. They do not all fit one pass, so the workload is replayed.
#include "profiling/cupti/cupti_parts.h"

#include <cuda_runtime.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <array>
#include <stdexcept>

/// Calls a CUPTI function with a structure of parameters that has these members set, and gives that back.
#define GNNSCOPE_CUPTI(function, Parameters, ...)                                                                      \
    called(function, Parameters{.structSize = Parameters##_STRUCT_SIZE, __VA_ARGS__})

namespace gnnscope {
namespace {

template <class Parameters>
Parameters called(CUptiResult (*function)(Parameters*), Parameters parameters)
{
    checkCupti(function(&parameters));
    return parameters;
}

/// Through the runtime, so that nothing links the driver.
CUcontext currentContext()
{
    void* function = nullptr;
    CUcontext context = nullptr;
    if (cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &function, CUDA_VERSION, cudaEnableDefault) !=
            cudaSuccess ||
        function == nullptr || reinterpret_cast<CUresult (*)(CUcontext*)>(function)(&context) != CUDA_SUCCESS) {
        throw std::runtime_error("CUDA has no context to profile.");
    }
    return context;
}

CounterSetup setupFor(CUcontext context)
{
    called(cuptiProfilerInitialize, {.structSize = CUpti_Profiler_Initialize_Params_STRUCT_SIZE});
    auto availability = GNNSCOPE_CUPTI(cuptiProfilerGetCounterAvailability,
                                       CUpti_Profiler_GetCounterAvailability_Params, .ctx = context);
    std::vector<std::uint8_t> available(availability.counterAvailabilityImageSize);
    availability.pCounterAvailabilityImage = available.data();
    called(cuptiProfilerGetCounterAvailability, availability);
    return {GNNSCOPE_CUPTI(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, .deviceIndex = 0).pChipName,
            available.data()};
}

class RangeProfiler {
public:
    explicit RangeProfiler(CUcontext context)
        : m_profiler(GNNSCOPE_CUPTI(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context)
                         .pRangeProfilerObject)
    {
    }

    ~RangeProfiler()
    {
        CUpti_RangeProfiler_Disable_Params parameters{.structSize = CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
                                                      .pRangeProfilerObject = m_profiler};
        cuptiRangeProfilerDisable(&parameters);
    }

    RangeProfiler(const RangeProfiler&) = delete;
    RangeProfiler& operator=(const RangeProfiler&) = delete;

    /// Returns CUPTI's image of the counters' data.
    std::vector<std::uint8_t> collect(const CounterSetup& setup, const GpuProfiler::Pass& pass, std::size_t ranges)
    {
        std::vector<const char*> names = setup.names();
        std::vector<std::uint8_t> data(
            GNNSCOPE_CUPTI(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
                           .pRangeProfilerObject = m_profiler, .pMetricNames = names.data(), .numMetrics = names.size(),
                           .maxNumOfRanges = ranges, .maxNumRangeTreeNodes = static_cast<std::uint32_t>(ranges))
                .counterDataSize);
        GNNSCOPE_CUPTI(cuptiRangeProfilerCounterDataImageInitialize,
                       CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = m_profiler,
                       .counterDataSize = data.size(), .pCounterData = data.data());
        GNNSCOPE_CUPTI(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
                       .pRangeProfilerObject = m_profiler, .configSize = setup.image().size(),
                       .pConfig = setup.image().data(), .counterDataImageSize = data.size(),
                       .pCounterDataImage = data.data(), .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay,
                       .maxRangesPerPass = ranges, .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = 0,
                       .targetNestingLevel = 1);
        // Our counters take two passes on the chips that we know.
        constexpr int mostPasses = 32;
        for (int passes = 1; !replay(pass); ++passes) {
            if (passes == mostPasses) {
                throw std::runtime_error("CUPTI kept asking for more passes to collect the counters.");
            }
        }
        if (GNNSCOPE_CUPTI(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                           .pRangeProfilerObject = m_profiler)
                .numOfRangeDropped > 0) {
            throw std::runtime_error("CUPTI dropped some operators' counters.");
        }
        return data;
    }

private:
    /// Returns whether that was the last pass needed.
    bool replay(const GpuProfiler::Pass& pass)
    {
        GNNSCOPE_CUPTI(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = m_profiler);
        pass([this](int index) {
            closeRange();
            m_openRange = std::to_string(index);
            GNNSCOPE_CUPTI(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
                           .pRangeProfilerObject = m_profiler, .pRangeName = m_openRange.c_str());
        });
        closeRange();
        return GNNSCOPE_CUPTI(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                              .pRangeProfilerObject = m_profiler)
                   .isAllPassSubmitted != 0;
    }

    void closeRange()
    {
        if (!m_openRange.empty()) {
            GNNSCOPE_CUPTI(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
                           .pRangeProfilerObject = m_profiler);
            m_openRange.clear();
        }
    }

    CUpti_RangeProfiler_Object* m_profiler;
    std::string m_openRange;
};

} // namespace

CounterSetup::CounterSetup(const char* chip, const std::uint8_t* available)
    : m_host(GNNSCOPE_CUPTI(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                            .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip,
                            .pCounterAvailabilityImage = available)
                 .pHostObject,
             [](CUpti_Profiler_Host_Object* host) {
                 CUpti_Profiler_Host_Deinitialize_Params parameters{
                     .structSize = CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, .pHostObject = host};
                 cuptiProfilerHostDeinitialize(&parameters);
             })
{
    // Blackwell's desktop chips name the memory's counters otherwise.
    const bool renamed = std::string_view(chip).starts_with("GB2");
    m_names = {"l1tex__t_sector_hit_rate.pct",
               "lts__t_sector_hit_rate.pct",
               renamed ? "dram__bytes_op_read.sum" : "dram__bytes_read.sum",
               renamed ? "dram__bytes_op_write.sum" : "dram__bytes_write.sum",
               "sm__warps_active.avg.pct_of_peak_sustained_active",
               "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active",
               "sm__cycles_active.max",
               "sm__cycles_active.avg"};
    GNNSCOPE_CUPTI(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                   .pHostObject = m_host.get(), .ppMetricNames = m_names.data(), .numMetrics = m_names.size());
    m_image.resize(GNNSCOPE_CUPTI(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params,
                                  .pHostObject = m_host.get())
                       .configImageSize);
    GNNSCOPE_CUPTI(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                   .pHostObject = m_host.get(), .configImageSize = m_image.size(), .pConfigImage = m_image.data());
}

GpuCounters CounterSetup::evaluate(const std::vector<std::uint8_t>& data, std::size_t range)
{
    std::vector<double> values(m_names.size());
    GNNSCOPE_CUPTI(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                   .pHostObject = m_host.get(), .pCounterDataImage = data.data(), .counterDataImageSize = data.size(),
                   .rangeIndex = range, .ppMetricNames = m_names.data(), .numMetrics = m_names.size(),
                   .pMetricValues = values.data());
    return {.l1HitRate = values[0] / 100,
            .l2HitRate = values[1] / 100,
            .memoryBytes = values[2] + values[3],
            .occupancy = values[4] / 100,
            .tensorUse = values[5] / 100,
            .imbalance = values[6] / values[7]};
}

std::map<int, GpuCounters> countRanges(const GpuProfiler::Pass& pass, int mostMarks)
{
    CUcontext context = currentContext();
    CounterSetup setup = setupFor(context);
    const std::vector<std::uint8_t> data = RangeProfiler(context).collect(setup, pass, mostMarks);
    const std::size_t ranges =
        GNNSCOPE_CUPTI(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
                       .pCounterDataImage = data.data(), .counterDataImageSize = data.size())
            .numTotalRanges;
    std::map<int, GpuCounters> byOperator;
    for (std::size_t range = 0; range < ranges; ++range) {
        const char* name =
            GNNSCOPE_CUPTI(cuptiRangeProfilerCounterDataGetRangeInfo,
                           CUpti_RangeProfiler_CounterData_GetRangeInfo_Params, .pCounterDataImage = data.data(),
                           .counterDataImageSize = data.size(), .rangeIndex = range, .rangeDelimiter = "/")
                .rangeName;
        byOperator[std::stoi(name)] = setup.evaluate(data, range);
    }
    return byOperator;
}

} // namespace gnnscope
