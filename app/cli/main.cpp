#include "app/cli/command_line.h"
#include "app/cli/interruption.h"

#include <clocale>
#include <csignal>

int main(int argc, char** argv)
{
    // libarchive converts the names inside an archive to this encoding.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    // A reader that leaves early, as head does, must not end a command before it has stored its results. Unlike an
    // ignored signal, a handler does not pass to child processes.
    std::signal(SIGPIPE, [](int) {});
    // Likewise a file that reaches ulimit -f: the write then fails, and the results are rescued.
    std::signal(SIGXFSZ, [](int) {});
    const int status = gnnscope::runCommandLine(argc, argv);
    gnnscope::interruption::passOn();
    return status;
}
