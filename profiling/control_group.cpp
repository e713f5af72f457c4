#include "profiling/control_group.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// Nothing where the file is missing or says "max".
std::optional<std::int64_t> firstNumberIn(const fs::path& file)
{
    std::int64_t number = 0;
    return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

bool listsController(const std::string& list, const std::string& controller)
{
    return ("," + list + ",").find("," + controller + ",") != std::string::npos;
}

/// This process's group by controller. That of version 2 has the empty name.
std::map<std::string, fs::path> ownGroups(const fs::path& root)
{
    std::map<std::string, fs::path> groups;
    std::ifstream file(root / "proc/self/cgroup");
    for (std::string number, controllers, path;
         std::getline(file, number, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
        for (const std::string controller : {"", "memory", "cpu"}) {
            if (listsController(controllers, controller)) {
                groups[controller] = path;
            }
        }
    }
    return groups;
}

std::int64_t cachedBytesOf(const fs::path& folder, const std::string& prefix)
{
    std::ifstream statistics(folder / "memory.stat");
    std::int64_t cached = 0;
    std::string name;
    for (std::int64_t bytes = 0; statistics >> name >> bytes;) {
        cached += name == prefix + "inactive_file" || name == prefix + "active_file" ? bytes : 0;
    }
    return cached;
}

template <class Number>
void lowerTo(std::optional<Number>& least, Number value)
{
    least = std::min(least.value_or(value), value);
}

} // namespace

ControlGroups::ControlGroups(const fs::path& root)
{
    const std::map<std::string, fs::path> groups = ownGroups(root);
    std::ifstream mounts(root / "proc/self/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
        // As proc(5) has it: three numbers, the mounted group and its place, and after a dash the type and options.
        std::string skipped;
        std::string mountedGroup;
        std::string place;
        std::string type;
        std::string options;
        std::istringstream(line) >> skipped >> skipped >> skipped >> mountedGroup >> place;
        std::istringstream(line.substr(std::min(line.find(" - "), line.size()))) >> skipped >> type >> skipped >>
            options;
        for (const auto& [controller, group] : groups) {
            if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !listsController(options, controller)) {
                continue;
            }
            m_folders.push_back(root / fs::path(place).relative_path());
            // A container sees only the groups from its own down, and may be told a path outside them.
            for (const fs::path& part : group.lexically_relative(mountedGroup)) {
                if (part == "." || part == "..") {
                    break;
                }
                m_folders.push_back(m_folders.back() / part);
            }
        }
    }
}

std::optional<std::int64_t> ControlGroups::freeMemoryBytes() const
{
    struct Files {
        const char* limit;
        const char* usage;
        const char* statisticsPrefix;
    };
    std::optional<std::int64_t> least;
    for (const fs::path& folder : m_folders) {
        for (const Files& files : {Files{"memory.max", "memory.current", ""},
                                   Files{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}}) {
            if (const std::optional<std::int64_t> limit = firstNumberIn(folder / files.limit)) {
                const std::int64_t used =
                    firstNumberIn(folder / files.usage).value_or(0) - cachedBytesOf(folder, files.statisticsPrefix);
                lowerTo(least, *limit - std::clamp<std::int64_t>(used, 0, *limit));
            }
        }
    }
    return least;
}

std::optional<double> ControlGroups::processorQuota() const
{
    std::optional<double> least;
    for (const fs::path& folder : m_folders) {
        std::int64_t quota = firstNumberIn(folder / "cpu.cfs_quota_us").value_or(0);
        std::int64_t period = firstNumberIn(folder / "cpu.cfs_period_us").value_or(0);
        if (std::ifstream both(folder / "cpu.max"); both) {
            both >> quota >> period;
        }
        if (quota > 0 && period > 0) {
            lowerTo(least, static_cast<double>(quota) / static_cast<double>(period));
        }
    }
    return least;
}

} // namespace gnnscope
