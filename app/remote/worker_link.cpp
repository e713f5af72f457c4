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

/// A variant may name a model's file, which has another path on the host.
void restoreVariants(const Request& local, Comparison& comparison)
{
    for (Run& run : comparison.runs) {
        if (const auto given = std::ranges::find(local.variants, run.slot, &VariantChoice::slot);
            given != local.variants.end()) {
            run.variant = given->text;
        }
    }
}

} // namespace

Reply WorkerLink::next(const Cancellation* cancellation, Deadline deadline)
{
    while (const std::optional<std::string> line = m_worker->readLine(cancellation, deadline)) {
        if (std::optional<Reply> reply = replyIn(*line)) {
            return std::move(*reply);
        }
    }
    const std::string cause = m_host.whyEnded(*std::exchange(m_worker, nullptr), m_folder.path() / "log");
    if (std::exchange(m_greeted, false)) {
        throw std::runtime_error(cause);
    }
    throw HostUnreachable(cause);
}

void WorkerLink::greet(const std::function<void(const Reply&)>& onNews, const Cancellation& cancellation)
try {
    const Reply hello = next(&cancellation, Host::greetingDeadline());
    if (hello.abilities.version != GNNSCOPE_VERSION) {
        m_worker.reset();
        throw HostUnreachable(std::format("{} has gnnscope {}, and this is {}. Install the same version on both",
                                          m_host.name, inQuotes(hello.abilities.version), GNNSCOPE_VERSION));
    }
    m_greeted = true;
    onNews(hello);
} catch (const TimedOut&) {
    m_worker.reset();
    throw m_host.neverGreeted(m_folder.path() / "log");
}

Comparison WorkerLink::awaitResult(int job, const Request& request, const std::function<void(const Reply&)>& onNews,
                                   const Cancellation* cancellation, Deadline deadline)
{
    for (;;) {
        if (cancellation != nullptr) {
            cancellation->throwIfRequested();
        }
        Reply reply = next(cancellation, deadline);
        if (reply.job != job) {
            continue;
        }
        if (reply.comparison) {
            restoreNames(request.workload, reply.comparison->workload);
            restoreVariants(request, *reply.comparison);
            reply.comparison->host = m_host.name;
            if (!m_host.name.empty() && m_host.program != Host().program) {
                reply.comparison->otherFlags.hostProgram = m_host.program;
            }
            m_partial = reply.comparison;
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
}

std::optional<Comparison> WorkerLink::cancel(const Request& request)
{
    // A window kills a worker that has been silent for two seconds, and this may be one that relays for it.
    constexpr std::chrono::milliseconds patience(1500);
    const int job = m_job;
    m_worker->write(encode(Command{.job = ++m_job}));
    if (!m_partial) {
        return std::nullopt;
    }
    try {
        return awaitResult(job, request, [](const Reply&) {}, nullptr, std::chrono::steady_clock::now() + patience);
    } catch (const std::runtime_error&) {
        markCutShort(*m_partial);
        return m_partial->hasFinishedWork() ? m_partial : std::nullopt;
    }
}

Comparison WorkerLink::run(const Request& request, const std::function<void(const Reply&)>& onNews,
                           const Cancellation& cancellation)
try {
    const auto onStage = [&](const std::string& stage) {
        onNews({.kind = Reply::Kind::Progress, .progress = {stage}});
    };
    m_partial.reset();
    if (!m_worker) {
        onStage(m_host.name.empty() ? "Starting" : "Connecting to " + m_host.name);
        m_worker = m_host.start({"worker"}, m_folder.path() / "log");
    }
    if (!m_greeted) {
        greet(onNews, cancellation);
    }
    Request sent = request;
    if (!m_host.name.empty()) {
        sent.workload = m_courier.deliver(request.workload, onStage, cancellation);
        sent.renameVariantModels(
            [&](const std::string& model) { return m_courier.deliver({.model = model}, onStage, cancellation).model; });
    }
    m_worker->write(encode(Command{.job = ++m_job, .request = sent}));
    return awaitResult(m_job, request, onNews, &cancellation);
} catch (const Cancelled&) {
    if (const std::optional<Comparison> finished = m_worker ? cancel(request) : std::nullopt) {
        return *finished;
    }
    throw;
}

} // namespace gnnscope
