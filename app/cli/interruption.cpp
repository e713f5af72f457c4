#include "app/cli/interruption.h"

#include "app/cli/terminal.h"
#include "support/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

namespace gnnscope::interruption {
namespace {

struct State {
    std::array<int, 2> pipe{-1, -1}; ///< from the handler, which may do next to nothing, to the thread that acts
    std::atomic<bool> deferring = false;
    std::atomic<int> received = 0;
    Cancellation cancellation;
};

State& state()
{
    static State shared;
    return shared;
}

[[noreturn]] void endBy(int number)
{
    TemporaryFolder::removeAll();
    std::signal(number, SIG_DFL);
    std::raise(number);
    std::_Exit(128 + number);
}

void forward(int number)
{
    const int errorBefore = errno;
    [[maybe_unused]] const ssize_t written = write(state().pipe[1], &number, sizeof number);
    errno = errorBefore;
}

void actOnSignals()
{
    using Clock = std::chrono::steady_clock;
    Clock::time_point first;
    for (int number = 0; read(state().pipe[0], &number, sizeof number) == sizeof number;) {
        if (state().received == 0 && state().deferring) {
            first = Clock::now();
            state().received = number;
            state().cancellation.request();
            ProgressLine::note("gnnscope: stopping, and storing what has finished. Interrupt again to leave at once.");
        } else if (state().received == 0 || Clock::now() - first > std::chrono::milliseconds(500)) {
            // The pause is for programs such as timeout, which signal both a process and its group.
            endBy(number);
        }
    }
}

} // namespace

void watch(bool isWorker)
{
    if (pipe2(state().pipe.data(), O_CLOEXEC) != 0) {
        return;
    }
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        // nohup asks for a hang-up to be ignored.
        const bool wasIgnored = std::signal(number, forward) == SIG_IGN;
        if (wasIgnored && (number == SIGHUP || isWorker)) {
            std::signal(number, SIG_IGN);
        }
    }
    std::thread(actOnSignals).detach();
}

void defer(bool deferring)
{
    state().deferring = deferring;
}

Cancellation& cancellation()
{
    return state().cancellation;
}

bool happened()
{
    return state().received != 0;
}

void passOn()
{
    if (happened()) {
        endBy(state().received);
    }
}

} // namespace gnnscope::interruption
