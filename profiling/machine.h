#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace gnnscope {

struct CacheLevel {
    std::int64_t bytes = 0;
    int lineBytes = 0;
    int ways = 0;
    bool shared = false; ///< between cores

    bool operator==(const CacheLevel&) const = default;
};

struct Machine {
    std::string processor;
    std::string system;
    int cores = 0; ///< physical cores that this process may use, within its control group's quota
    std::int64_t memoryBytes = 0;
    std::vector<CacheLevel> caches; ///< data caches from L1 outward; empty if the system does not tell
    std::string gpu;                ///< only if a variant ran on it
};

const Machine& thisMachine();

/// For what was measured of this kind of processor. A home folder may be shared by several. It may not exist.
std::filesystem::path machineFolder();

/// What can be allocated now without swapping, within what `ulimit` and this process's control groups leave.
std::int64_t availableMemoryBytes();

/// Linux's figure of that name for this process, such as VmHWM for the peak of its resident memory.
std::int64_t processBytes(const std::string& figure);

/// Minor and major faults of all this process's threads so far.
std::int64_t pageFaultCount();

/// The time that all threads of this process have run.
double processorMilliseconds();

} // namespace gnnscope
