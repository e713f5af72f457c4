#include "engine/frameworks/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

// Declared here because the header belongs to one compiler, and clang-tidy is another.
extern "C" int omp_pause_resource_all(int kind); // NOLINT(readability-identifier-naming)

namespace gnnscope {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& words)
{
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

} // namespace

ChildProcess::ChildProcess(std::vector<std::string> command, const std::filesystem::path& folder,
                           const std::map<std::string, std::string>& variables, const std::filesystem::path& log)
{
    std::vector<std::string> environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (const std::string text = *entry; !variables.contains(text.substr(0, text.find('=')))) {
            environment.push_back(text);
        }
    }
    for (const auto& [name, value] : variables) {
        environment.push_back(std::string(name).append("=").append(value));
    }
    const std::vector<char*> words = pointersTo(command);
    const std::vector<char*> settings = pointersTo(environment);

    // A socket, unlike a pipe, can be written to without a signal if the child is gone.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start Python");
    }
    m_socket = ends[0];
    m_process = fork();
    if (m_process == 0) {
#ifdef __linux__
        prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
        setpgid(0, 0);
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        dup2(open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
        if (chdir(folder.c_str()) == 0) {
            execvpe(words.front(), words.data(), settings.data());
        }
        _exit(127);
    }
    const int cause = errno;
    close(ends[1]);
    if (m_process < 0) {
        close(m_socket);
        throw std::system_error(cause, std::generic_category(), "cannot start Python");
    }
    // Both sides do this, so that the group exists whichever runs first.
    setpgid(m_process, m_process);
}

ChildProcess::~ChildProcess()
{
    close(m_socket);
    kill(-m_process, SIGKILL);
    waitpid(m_process, nullptr, 0);
}

std::optional<std::string> ChildProcess::ask(const std::string& line, const Cancellation* cancellation)
{
    // Our own idle threads would otherwise spin for a while beside the child's.
    constexpr int softPause = 1;
    omp_pause_resource_all(softPause);
    const std::string message = line + '\n';
    send(m_socket, message.data(), message.size(), MSG_NOSIGNAL);
    kill(-m_process, SIGCONT);
    std::optional<std::string> answer;
    for (++m_owed; m_owed > 0; --m_owed) {
        answer = readLine(cancellation);
    }
    kill(-m_process, SIGSTOP);
    return answer;
}

std::optional<std::string> ChildProcess::readLine(const Cancellation* cancellation)
{
    constexpr int lookEveryMs = 100;
    std::array<char, 1 << 14> block{};
    while (m_received.find('\n') == std::string::npos) {
        if (pollfd waiting{.fd = m_socket, .events = POLLIN, .revents = 0}; poll(&waiting, 1, lookEveryMs) > 0) {
            const ssize_t count = read(m_socket, block.data(), block.size());
            if (count <= 0) {
                return std::nullopt;
            }
            m_received.append(block.data(), count);
        } else if (cancellation != nullptr && cancellation->requested()) {
            kill(-m_process, SIGSTOP);
            throw Cancelled();
        }
    }
    std::string line = m_received.substr(0, m_received.find('\n'));
    m_received.erase(0, line.size() + 1);
    return line;
}

} // namespace gnnscope
