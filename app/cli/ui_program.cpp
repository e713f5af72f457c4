#include "app/cli/ui_program.h"

#include "app/cli/commands.h"
#include "support/linux/this_process.h"
#include "support/subprocess.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>

namespace gnnscope {
namespace {

class UiCommandLine {
public:
    explicit UiCommandLine(std::vector<std::string> arguments) : m_words(std::move(arguments))
    {
        m_words.insert(m_words.begin(), thisProgram().replace_filename("gnnscope-ui").string());
        for (std::string& word : m_words) {
            m_pointers.push_back(word.data());
        }
        m_pointers.push_back(nullptr);
        std::cout.flush();
    }

    const char* program() const { return m_words.front().c_str(); }
    char* const* words() const { return m_pointers.data(); }

    [[noreturn]] void fail(int error) const
    {
        throw std::system_error(error, std::generic_category(), "the window and reports need " + m_words.front());
    }

private:
    std::vector<std::string> m_words;
    std::vector<char*> m_pointers;
};

} // namespace

bool hasDisplay()
{
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY"}, [](const char* name) {
        const char* value = std::getenv(name);
        return value != nullptr && *value != '\0';
    });
}

int runUiProgram(const std::vector<std::string>& arguments)
{
    const UiCommandLine command(arguments);
    pid_t child = 0;
    if (const int error = posix_spawn(&child, command.program(), nullptr, nullptr, command.words(), environ);
        error != 0) {
        command.fail(error);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : exitFailedRun;
}

void becomeUiProgram(const std::vector<std::string>& arguments)
{
    const UiCommandLine command(arguments);
    execv(command.program(), command.words());
    command.fail(errno);
}

} // namespace gnnscope
