#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace gnnscope {

/// The limits that Slurm, Docker or systemd put on this process, in control groups of version 1 or 2. A limit may sit
/// on the process's own group or on any above it.
class ControlGroups {
public:
    /// `root` stands for / in tests.
    explicit ControlGroups(const std::filesystem::path& root = "/");

    /// The least that any group has left. Cached files count as free, since the system drops them first.
    std::optional<std::int64_t> freeMemoryBytes() const;
    /// How many processors' time the tightest quota allows.
    std::optional<double> processorQuota() const;

private:
    std::vector<std::filesystem::path> m_folders;
};

} // namespace gnnscope
