#pragma once

#include "engine/network/communicator.h"

#include <thread>

namespace gnnscope {

/// One line to the launcher, in one write, so that the ranks' lines do not mix.
void tellLauncher(int rank, std::string_view word, std::string_view text = "");

/// Tells the launcher each second whether this rank is working or waiting for the others. A rank that is stopped, or
/// blocked anywhere else, falls silent.
class Heartbeat {
public:
    explicit Heartbeat(const Communicator& communicator);

    /// Between orders it says nothing, so that it wakes no launcher during another variant's round.
    void setBusy(bool busy) { m_busy = busy; }

private:
    void beat(const std::stop_token& stop, const Communicator& communicator) const;

    std::atomic<bool> m_busy = false;
    std::jthread m_thread;
};

} // namespace gnnscope
