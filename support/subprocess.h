#pragma once

#include "support/cancellation.h"

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace gnnscope {

using Deadline = std::chrono::steady_clock::time_point;

class TimedOut : public std::runtime_error {
public:
    TimedOut() : std::runtime_error("it did not answer in time") {}
};

/// A program that is talked to through its standard input and output, with no shell between. It dies with this process.
/// It ignores Ctrl-C, so that this process can still collect its results then.
class Subprocess {
public:
    struct Setup {
        std::filesystem::path folder = ".";
        std::map<std::string, std::string> variables; ///< added to ours
        std::filesystem::path log;                    ///< for its standard error; empty for ours
        /// Signals then reach its own children too, but it cannot ask for a password on the terminal.
        bool ownGroup = false;
    };

    /// One that cannot be found ends with status 127.
    Subprocess(std::vector<std::string> command, const Setup& setup);
    ~Subprocess();
    Subprocess(const Subprocess&) = delete;
    Subprocess& operator=(const Subprocess&) = delete;

    /// False if it has ended.
    bool write(std::string_view bytes) const;
    void closeInput() const;
    /// Nothing if it has ended. Throws Cancelled or TimedOut, and can be called again after either.
    std::optional<std::string> readLine(const Cancellation* cancellation = nullptr,
                                        Deadline deadline = Deadline::max());
    void signal(int number) const;
    /// Its exit status, or 128 and the signal that ended it.
    int wait();

private:
    pid_t m_process = 0;
    bool m_ownGroup;
    int m_socket = -1;
    std::string m_received;
};

struct Captured {
    int status = 0;
    std::vector<std::string> lines;
    std::string complaint; ///< the last line of its standard error
};

/// One that has not ended by then is killed.
Captured capture(const std::vector<std::string>& command, Deadline deadline = Deadline::max());

/// The last that is not blank; empty if there is none, or no such file.
std::string lastLineOf(const std::filesystem::path& log);

} // namespace gnnscope
