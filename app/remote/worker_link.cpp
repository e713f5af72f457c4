#include "app/remote/worker_link.h"

#include "support/errors.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

void restoreNames(const Workload& local, Workload& remote)
{
    remote.graph = local.graph;
    remote.weightsFile = local.weightsFile;
    remote.model = local.model.empty() ? remote.model : local.model;
}

} // namespace

Reply WorkerLink::next(const Cancellation& cancellation)
{
    while (const std::optional<std::string> line = m_worker->readLine(&cancellation)) {
        try {
            return decodeReply(*line);
        } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): a login script or a library has printed it
        }
    }
    const std::string cause = m_host.whyEnded(*std::exchange(m_worker, nullptr), m_folder.path() / "log");
    if (std::exchange(m_greeted, false)) {
        throw std::runtime_error(cause);
    }
    throw HostUnreachable(cause);
}

Comparison WorkerLink::run(const Request& request, const std::function<void(const Reply&)>& onNews,
                           const Cancellation& cancellation)
try {
    const auto onStage = [&](const std::string& stage) {
        onNews({.kind = Reply::Kind::Progress, .progress = {stage}});
    };
    if (!m_worker) {
        onStage(m_host.name.empty() ? "Starting" : "Connecting to " + m_host.name);
        m_worker = m_host.start({"worker"}, m_folder.path() / "log");
    }
    if (!m_greeted) {
        const Reply hello = next(cancellation);
        if (hello.abilities.version != GNNSCOPE_VERSION) {
            m_worker.reset();
            throw HostUnreachable(std::format("{} has gnnscope {}, and this is {}. Install the same version on both",
                                              m_host.name, inQuotes(hello.abilities.version), GNNSCOPE_VERSION));
        }
        m_greeted = true;
        onNews(hello);
    }
    Request sent = request;
    if (!m_host.name.empty()) {
        sent.workload = m_courier.deliver(request.workload, onStage, cancellation);
    }
    m_worker->write(encode(Command{.job = ++m_job, .request = sent}));
    for (;;) {
        Reply reply = next(cancellation);
        if (reply.job != m_job) {
            continue;
        }
        if (reply.comparison) {
            restoreNames(request.workload, reply.comparison->workload);
            reply.comparison->host = m_host.name;
        }
        if (!reply.endsJob()) {
            onNews(reply);
        } else if (reply.comparison) {
            return *reply.comparison;
        } else if (reply.badInput) {
            throw InputError(reply.message);
        } else {
            throw std::runtime_error(reply.message);
        }
    }
} catch (const Cancelled&) {
    if (m_worker) {
        m_worker->write(encode(Command{.job = ++m_job}));
    }
    throw;
}

} // namespace gnnscope
