// What the system says of this process. It needs no library, so that tests/gpu can build it.
#include "profiling/machine.h"

#include "profiling/control_group.h"
#include "support/linux/this_process.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

namespace gnnscope {

std::int64_t processBytes(const std::string& figure)
{
    return bytesOfThisProcess(figure).value_or(0);
}

std::int64_t availableMemoryBytes()
{
    static const ControlGroups groups;
    std::int64_t available = bytesAvailableInSystem().value_or(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    available = std::min(available, groups.freeMemoryBytes().value_or(available));
    // The limits of ulimit -v and ulimit -d.
    for (const auto& [resource, figure] : {std::pair(RLIMIT_AS, "VmSize"), std::pair(RLIMIT_DATA, "VmData")}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur <= INT64_MAX) {
            available = std::min(available, static_cast<std::int64_t>(limit.rlim_cur) - processBytes(figure));
        }
    }
    return std::max<std::int64_t>(available, 0);
}

double processorMilliseconds()
{
    return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

std::int64_t pageFaultCount()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

} // namespace gnnscope
