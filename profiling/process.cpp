// What the system says of this process. It needs no library, so that tests/gpu can build it.
#include "profiling/machine.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

namespace gnnscope {

std::int64_t availableMemoryBytes()
{
    std::int64_t available = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    std::ifstream memoryInfo("/proc/meminfo");
    for (std::string word; memoryInfo >> word;) {
        if (std::int64_t kibibytes = 0; word == "MemAvailable:" && memoryInfo >> kibibytes) {
            available = kibibytes * 1024;
            break;
        }
    }
    if (std::int64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
        available = std::min(available, limit);
    }
    return available;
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
