#include "support/linux/this_process.h"

#include <sys/prctl.h>

#include <fstream>

namespace gnnscope {
namespace {

/// From a line such as "MemAvailable: 1024 kB".
std::optional<std::int64_t> bytesListedIn(const char* file, const std::string& name)
{
    std::ifstream lines(file);
    for (std::string word; lines >> word;) {
        if (std::int64_t kibibytes = 0; word == name + ":" && lines >> kibibytes) {
            return kibibytes * 1024;
        }
    }
    return std::nullopt;
}

} // namespace

std::filesystem::path thisProgram()
{
    return std::filesystem::read_symlink("/proc/self/exe");
}

std::vector<int> threadsOfThisProcess()
{
    std::vector<int> threads;
    for (const std::filesystem::directory_entry& thread : std::filesystem::directory_iterator("/proc/self/task")) {
        threads.push_back(std::stoi(thread.path().filename()));
    }
    return threads;
}

void signalWhenParentEnds(int signal)
{
    prctl(PR_SET_PDEATHSIG, signal);
}

bool isRunning(int process, const std::filesystem::path& program)
{
    std::error_code gone;
    return std::filesystem::read_symlink("/proc/" + std::to_string(process) + "/exe", gone) == program;
}

bool isStopped(int process)
{
    std::string status;
    std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
    // The state follows the program's name, which stands in brackets.
    const std::size_t name = status.rfind(") ");
    return name != std::string::npos && (status[name + 2] == 'T' || status[name + 2] == 't');
}

std::optional<std::int64_t> bytesOfThisProcess(const std::string& figure)
{
    return bytesListedIn("/proc/self/status", figure);
}

std::optional<std::int64_t> bytesAvailableInSystem()
{
    return bytesListedIn("/proc/meminfo", "MemAvailable");
}

} // namespace gnnscope
