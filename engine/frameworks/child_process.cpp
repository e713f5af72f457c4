#include "engine/frameworks/child_process.h"

#include <csignal>

// Declared here because the header belongs to one compiler, and clang-tidy is another.
extern "C" int omp_pause_resource_all(int kind); // NOLINT(readability-identifier-naming)

namespace gnnscope {

ChildProcess::ChildProcess(std::vector<std::string> command, const std::filesystem::path& folder,
                           const std::map<std::string, std::string>& variables, const std::filesystem::path& log)
    : m_process(std::move(command), {.folder = folder, .variables = variables, .log = log, .ownGroup = true})
{
}

std::optional<std::string> ChildProcess::ask(const std::string& line, const Cancellation* cancellation)
try {
    // Our own idle threads would otherwise spin for a while beside the child's.
    constexpr int softPause = 1;
    omp_pause_resource_all(softPause);
    m_process.write(line + '\n');
    m_process.signal(SIGCONT);
    std::optional<std::string> answer;
    for (++m_owed; m_owed > 0; --m_owed) {
        answer = m_process.readLine(cancellation);
    }
    m_process.signal(SIGSTOP);
    return answer;
} catch (const Cancelled&) {
    m_process.signal(SIGSTOP);
    throw;
}

} // namespace gnnscope
