#pragma once

#include <atomic>
#include <exception>

namespace gnnscope {

class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

/// Lets one thread ask another to stop at its next safe point.
class Cancellation {
public:
    void request() { m_requested = true; }
    void clear() { m_requested = false; }

    bool requested() const { return m_requested.load(std::memory_order_relaxed); }

    void throwIfRequested() const
    {
        if (requested()) {
            throw Cancelled();
        }
    }

private:
    std::atomic<bool> m_requested = false;
};

} // namespace gnnscope
