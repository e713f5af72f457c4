#include "profiling/machine.h"

#include "profiling/control_group.h"
#include "support/files.h"
#include "support/text.h"

#include <hwloc.h>
#include <sys/utsname.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace gnnscope {
namespace {

std::vector<CacheLevel> cachesAbove(hwloc_topology_t topology, hwloc_obj_t processor)
{
    // Some hypervisors hide associativity, and the simulator needs a figure; this one is the most common.
    constexpr int assumedWays = 8;
    std::vector<CacheLevel> caches;
    for (hwloc_obj_t object = processor; object != nullptr; object = object->parent) {
        if (hwloc_obj_type_is_dcache(object->type) == 0) {
            continue;
        }
        const auto& cache = object->attr->cache;
        if (cache.size > 0 && cache.linesize > 0) {
            caches.push_back(
                {.bytes = static_cast<std::int64_t>(cache.size),
                 .lineBytes = static_cast<int>(cache.linesize),
                 .ways = cache.associativity > 0 ? cache.associativity : assumedWays,
                 .shared = hwloc_get_nbobjs_inside_cpuset_by_type(topology, object->cpuset, HWLOC_OBJ_CORE) > 1});
        }
    }
    return caches;
}

Machine describeMachine()
{
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0) {
        throw std::runtime_error("hwloc could not start");
    }
    const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(topology, hwloc_topology_destroy);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    if (hwloc_topology_load(topology) != 0) {
        throw std::runtime_error("hwloc could not read this machine's layout");
    }
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char* model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
    utsname system{};
    uname(&system);
    // A thread beyond the quota would have all of them stopped for a part of every period.
    const int cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    const double usableCores = std::min<double>(cores, ControlGroups().processorQuota().value_or(cores));
    return {.processor = model != nullptr ? std::string(trimmed(model)) : "unknown processor",
            .system = std::string(system.sysname) + " " + system.release + " " + system.machine,
            .cores = std::max(1, static_cast<int>(usableCores)),
            .memoryBytes = static_cast<std::int64_t>(hwloc_get_root_obj(topology)->total_memory),
            .caches = cachesAbove(topology, hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0))};
}

} // namespace

const Machine& thisMachine()
{
    static const Machine machine = describeMachine();
    return machine;
}

std::filesystem::path machineFolder()
{
    // A virtual machine may give many models one name, but not the same caches.
    std::string name = thisMachine().processor;
    for (const CacheLevel& level : thisMachine().caches) {
        name += "-" + std::to_string(level.bytes >> 10);
    }
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    return dataFolder() / "machines" / name;
}

} // namespace gnnscope
