#include "profiling/cupti/cupti_profiler.h"

#include "profiling/cupti/cupti_parts.h"

#include <cuda_runtime.h>

#include <stdexcept>

namespace gnnscope {
namespace {

/// CUPTI slows every launch for as long as it is attached, even with nothing enabled. Its next call attaches it again.
struct Attachment {
    Attachment() = default;
    ~Attachment()
    {
        cudaDeviceSynchronize();
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        cuptiFinalize();
    }
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;
};

class CuptiProfiler final : public GpuProfiler {
public:
    GpuTrace trace(const Pass& pass) override
    {
        const Attachment attached;
        return traceActivity(pass);
    }

    std::map<int, GpuCounters> count(const Pass& pass, int mostMarks) override
    {
        const Attachment attached;
        return countRanges(pass, mostMarks);
    }
};

} // namespace

void checkCupti(CUptiResult result)
{
    switch (result) {
    case CUPTI_SUCCESS:
        return;
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        throw std::runtime_error("Only an administrator may read the GPU's counters. Run as root, or load the driver "
                                 "with NVreg_RestrictProfilingToAdminUsers=0.");
    case CUPTI_ERROR_HARDWARE_BUSY:
        throw std::runtime_error("Another program holds the GPU's counters. If it is DCGM: dcgmi profile --pause");
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
        throw std::runtime_error("Another profiler is attached to this process. Run without it.");
    default:
        const char* text = "an unknown error";
        cuptiGetResultString(result, &text);
        throw std::runtime_error(std::string("CUPTI failed with ") + text + ".");
    }
}

std::unique_ptr<GpuProfiler> makeCuptiProfiler()
{
    return std::make_unique<CuptiProfiler>();
}

} // namespace gnnscope
