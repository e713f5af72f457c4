#pragma once

#include "support/subprocess.h"

namespace gnnscope {

/// A program that answers each line with a line. It is stopped between answers, so that none of its threads can spin
/// while another variant is timed, and it dies with this process.
class ChildProcess {
public:
    /// It runs in `folder`, with these variables added to ours, and its standard error goes to `log`.
    ChildProcess(std::vector<std::string> command, const std::filesystem::path& folder,
                 const std::map<std::string, std::string>& variables, const std::filesystem::path& log);

    /// Nothing if it has ended. After a cancellation, the answer that was owed is passed over.
    std::optional<std::string> ask(const std::string& line, const Cancellation* cancellation);

private:
    Subprocess m_process;
    int m_owed = 0;
};

} // namespace gnnscope
