#pragma once

#include "support/cancellation.h"

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gnnscope {

/// A program that answers each line with a line. It is stopped between answers, so that none of its threads can spin
/// while another variant is timed, and it dies with this process.
class ChildProcess {
public:
    /// It runs in `folder`, with these variables added to ours, and its standard error goes to `log`.
    ChildProcess(std::vector<std::string> command, const std::filesystem::path& folder,
                 const std::map<std::string, std::string>& variables, const std::filesystem::path& log);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    /// Nothing if it has ended. After a cancellation, the answer that was owed is passed over.
    std::optional<std::string> ask(const std::string& line, const Cancellation* cancellation);

private:
    std::optional<std::string> readLine(const Cancellation* cancellation);

    pid_t m_process = 0;
    int m_socket = -1;
    std::string m_received;
    int m_owed = 0;
};

} // namespace gnnscope
