#include "engine/distributed/rank/heartbeat.h"

#include "engine/distributed/job.h"
#include "support/text.h"

#include <unistd.h>

#include <condition_variable>
#include <format>

namespace gnnscope {

void tellLauncher(int rank, std::string_view word, std::string_view text)
{
    constexpr std::size_t longest = 900;
    const std::string line =
        std::format("{} {} {} {}\n", rankMark, rank, word, shortened(replaced(text, "\n", " "), longest));
    [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, line.data(), line.size());
}

Heartbeat::Heartbeat(const Communicator& communicator)
    : m_thread([this, &communicator](const std::stop_token& stop) { beat(stop, communicator); })
{
}

void Heartbeat::beat(const std::stop_token& stop, const Communicator& communicator) const
{
    // More than this thread itself takes.
    constexpr double leastWorkMs = 2;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopping;
    double processorMs = processorMilliseconds();
    std::int64_t messages = 0;
    while (!stopping.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
        const double processorBefore = std::exchange(processorMs, processorMilliseconds());
        const std::int64_t messagesBefore = std::exchange(messages, communicator.finishedMessages());
        if (m_busy && communicator.isWaiting()) {
            tellLauncher(communicator.rank(), messages > messagesBefore ? rank_says::working : rank_says::waiting);
        } else if (m_busy && processorMs - processorBefore > leastWorkMs) {
            tellLauncher(communicator.rank(), rank_says::working);
        }
    }
}

} // namespace gnnscope
