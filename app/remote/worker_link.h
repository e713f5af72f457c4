#pragma once

#include "app/protocol/messages.h"
#include "app/remote/parcel.h"
#include "support/files.h"

namespace gnnscope {

/// A `gnnscope worker` of this process's own, here or on a host. It is started when needed, and again after a loss.
class WorkerLink {
public:
    explicit WorkerLink(const Host& host) : m_host(host), m_courier(host) {}

    /// `onNews` gets every reply but the last. The result names the local files, and the host. Throws what the worker
    /// threw, HostUnreachable, or std::runtime_error if it ended on the way. When it is cancelled, it does as
    /// compare().
    Comparison run(const Request& request, const std::function<void(const Reply&)>& onNews,
                   const Cancellation& cancellation);

private:
    Reply next(const Cancellation* cancellation, Deadline deadline = Deadline::max());
    void greet(const std::function<void(const Reply&)>& onNews, const Cancellation& cancellation);
    /// Of that job, whose latest partial result it keeps.
    Comparison awaitResult(int job, const Request& request, const std::function<void(const Reply&)>& onNews,
                           const Cancellation* cancellation, Deadline deadline = Deadline::max());
    /// Ends the job, and returns what it had finished, if anything.
    std::optional<Comparison> cancel(const Request& request);

    Host m_host;
    Courier m_courier;
    TemporaryFolder m_folder;
    std::unique_ptr<Subprocess> m_worker;
    bool m_greeted = false;
    int m_job = 0;
    std::optional<Comparison> m_partial;
};

} // namespace gnnscope
