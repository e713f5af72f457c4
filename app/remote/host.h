#pragma once

#include "support/subprocess.h"

#include <memory>

namespace gnnscope {

/// No worker could be started there, so that trying the next request is of no use.
class HostUnreachable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Where a worker runs.
struct Host {
    std::string name;                 ///< as the user's ssh knows it; empty for this machine
    std::string program = "gnnscope"; ///< there

    /// Runs gnnscope there with these arguments. Throws InputError for a name that ssh could take for anything else.
    std::unique_ptr<Subprocess> start(const std::vector<std::string>& arguments,
                                      const std::filesystem::path& log) const;
    /// When to give up on a program there that has just been started. GNNSCOPE_HOST_TIMEOUT sets the seconds.
    static Deadline greetingDeadline();
    HostUnreachable neverGreeted(const std::filesystem::path& log) const;
    /// Why it ended without an answer.
    std::string whyEnded(Subprocess& process, const std::filesystem::path& log) const;
};

} // namespace gnnscope
