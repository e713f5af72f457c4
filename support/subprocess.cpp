#include "support/subprocess.h"

#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <system_error>
#include <utility>

namespace gnnscope {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& words)
{
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& variables)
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
    return environment;
}

} // namespace

Subprocess::Subprocess(std::vector<std::string> command, const Setup& setup) : m_ownGroup(setup.ownGroup)
{
    std::vector<std::string> environment = environmentWith(setup.variables);
    const std::vector<char*> words = pointersTo(command);
    const std::vector<char*> settings = pointersTo(environment);

    // A socket, unlike a pipe, can be written to without a signal if the child is gone.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
    }
    m_socket = ends[0];
    m_process = fork();
    if (m_process == 0) {
        signalWhenParentEnds(SIGKILL);
        ::signal(SIGINT, SIG_IGN);
        if (m_ownGroup) {
            setpgid(0, 0);
        }
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        if (!setup.log.empty()) {
            dup2(open(setup.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
        }
        if (chdir(setup.folder.c_str()) == 0) {
            execvpe(words.front(), words.data(), settings.data());
        }
        _exit(127);
    }
    const int cause = errno;
    close(ends[1]);
    if (m_process < 0) {
        close(m_socket);
        throw std::system_error(cause, std::generic_category(), "cannot start " + command.front());
    }
    // Both sides do this, so that the group exists whichever runs first.
    if (m_ownGroup) {
        setpgid(m_process, m_process);
    }
}

Subprocess::~Subprocess()
{
    close(m_socket);
    signal(SIGKILL);
    wait();
}

bool Subprocess::write(std::string_view bytes) const
{
    while (!bytes.empty()) {
        const ssize_t count = send(m_socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return true;
}

void Subprocess::closeInput() const
{
    shutdown(m_socket, SHUT_WR);
}

std::optional<std::string> Subprocess::readLine(const Cancellation* cancellation, Deadline deadline)
{
    constexpr int lookEveryMs = 100;
    std::array<char, 1 << 16> block{};
    std::size_t end = m_received.find('\n');
    while (end == std::string::npos) {
        if (std::chrono::steady_clock::now() > deadline) {
            throw TimedOut();
        }
        if (pollfd waiting{.fd = m_socket, .events = POLLIN, .revents = 0}; poll(&waiting, 1, lookEveryMs) > 0) {
            const ssize_t count = read(m_socket, block.data(), block.size());
            if (count < 0 && errno == EINTR) {
                continue;
            }
            if (count <= 0) {
                return std::nullopt;
            }
            m_received.append(block.data(), count);
            end = m_received.find('\n', m_received.size() - count);
        } else if (cancellation != nullptr) {
            cancellation->throwIfRequested();
        }
    }
    std::string line = m_received.substr(0, end);
    m_received.erase(0, end + 1);
    return line;
}

void Subprocess::signal(int number) const
{
    if (m_process > 0) {
        kill(m_ownGroup ? -m_process : m_process, number);
    }
}

int Subprocess::wait()
{
    int status = 0;
    if (m_process > 0) {
        waitpid(std::exchange(m_process, 0), &status, 0);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Captured capture(const std::vector<std::string>& command, Deadline deadline)
try {
    const TemporaryFolder folder;
    Subprocess process(command, {.log = folder.path() / "log"});
    process.closeInput();
    Captured captured;
    while (const std::optional<std::string> line = process.readLine(nullptr, deadline)) {
        captured.lines.push_back(*line);
    }
    captured.status = process.wait();
    captured.complaint = lastLineOf(folder.path() / "log");
    return captured;
} catch (const TimedOut& error) {
    return {.status = 128 + SIGKILL, .complaint = error.what()};
}

std::string lastLineOf(const std::filesystem::path& log)
{
    std::ifstream file(log);
    std::string last;
    for (std::string line; std::getline(file, line);) {
        last = trimmed(line).empty() ? last : std::string(trimmed(line));
    }
    return last;
}

} // namespace gnnscope
