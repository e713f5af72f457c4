#include "app/ui/worker_client.h"

#include "support/linux/this_process.h"

#include <chrono>
#include <csignal>
#include <format>

namespace gnnscope {

void endWithThisProcess(QProcess& child)
{
    child.setChildProcessModifier([] { signalWhenParentEnds(SIGTERM); });
}

QStringList hostFlags(const std::string& host)
{
    return host.empty() ? QStringList() : QStringList{QString::fromStdString("--host=" + host)};
}

WorkerClient::WorkerClient(QString program) : m_program(std::move(program))
{
    endWithThisProcess(m_process);
    m_silence.setInterval(std::chrono::seconds(2));
    m_process.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    connect(&m_silence, &QTimer::timeout, this, &WorkerClient::handleSilence);
    connect(&m_process, &QProcess::readyReadStandardOutput, this, &WorkerClient::readReplies);
    connect(&m_process, &QProcess::finished, this, &WorkerClient::handleExit);
    connect(
        &m_process, &QProcess::errorOccurred, this,
        [this](QProcess::ProcessError error) {
            if (error == QProcess::FailedToStart) {
                m_silence.stop();
                take({.kind = Reply::Kind::Error,
                      .job = m_latest.job,
                      .message = std::format("The worker {} could not start: {}", m_program.toStdString(),
                                             m_process.errorString().toStdString())});
            }
        },
        Qt::QueuedConnection);
}

WorkerClient::~WorkerClient()
{
    m_process.disconnect(this);
    endWorker();
}

void WorkerClient::endWorker()
{
    constexpr int patienceMs = 500;
    m_process.terminate();
    if (!m_process.waitForFinished(patienceMs)) {
        m_process.kill();
        m_process.waitForFinished();
    }
}

void WorkerClient::cutJobShort()
{
    m_cutJob = m_awaitingEnd ? m_latest.job : 0;
    cancel();
}

void WorkerClient::endCutJob(const std::optional<Comparison>& result)
{
    m_cutJob = 0;
    std::optional<Comparison> partial = std::exchange(m_partial, std::nullopt);
    if (result) {
        Q_EMIT cutShort(*result);
    } else if (partial && partial->hasFinishedWork()) {
        markCutShort(*partial);
        Q_EMIT cutShort(*partial);
    }
}

void WorkerClient::setHost(const std::string& host)
{
    m_host = host;
    m_awaitingEnd = false;
    endWorker();
}

void WorkerClient::send(const std::optional<Request>& request, bool previewOnly)
{
    m_latest = {.job = m_latest.job + 1, .request = request, .previewOnly = previewOnly};
    m_awaitingEnd = request.has_value();
    if (m_cutJob == 0) {
        m_partial.reset();
    }
    if (m_process.state() == QProcess::NotRunning) {
        if (!request) {
            return;
        }
        m_process.start(m_program, QStringList{QStringLiteral("worker")} + hostFlags(m_host));
        m_sinceStart.start();
    }
    m_process.write(QByteArray::fromStdString(encode(m_latest)));
    if (!m_silence.isActive()) {
        m_silence.start();
    }
}

void WorkerClient::readReplies()
{
    while (m_process.canReadLine()) {
        const std::string line = m_process.readLine().toStdString();
        if (const std::optional<Reply> reply = replyIn(line)) {
            take(*reply);
        } else {
            qWarning("gnnscope: the worker wrote: %.200s", line.c_str());
        }
    }
}

void WorkerClient::take(const Reply& reply)
{
    if (reply.kind == Reply::Kind::Hello) {
        m_greeted = true;
        Q_EMIT replied(reply);
        return;
    }
    const bool current = reply.job == m_latest.job;
    const bool ofCutJob = m_cutJob != 0 && reply.job == m_cutJob;
    if (reply.kind == Reply::Kind::Partial && (current || ofCutJob)) {
        m_partial = reply.comparison;
    } else if (ofCutJob && reply.endsJob()) {
        endCutJob(reply.comparison);
    }
    const bool reading = reply.progress.readingGraph || reply.kind == Reply::Kind::Sample;
    if (!reading || current) {
        m_graphBeingRead = reading && m_latest.request ? std::optional(m_latest.request->workload.graph) : std::nullopt;
    }
    if (!current) {
        return;
    }
    m_silence.stop();
    if (m_awaitingEnd) {
        m_awaitingEnd = !reply.endsJob();
        Q_EMIT replied(reply);
    }
}

void WorkerClient::handleSilence()
{
    // A new worker would only start over on what this one is busy with.
    const bool readsWhatIsWanted = m_latest.request && m_graphBeingRead == m_latest.request->workload.graph;
    if (m_greeted && !readsWhatIsWanted) {
        m_killedForSilence = true;
        endWorker();
    } else if (!m_greeted && m_sinceStart.durationElapsed() > std::chrono::minutes(2)) {
        take({.kind = Reply::Kind::Error,
              .job = m_latest.job,
              .message = "The worker did not answer within two minutes of its start. Run starts a new one."});
        endWorker();
    }
}

void WorkerClient::handleExit()
{
    m_silence.stop();
    m_greeted = false;
    m_graphBeingRead.reset();
    if (m_cutJob != 0) {
        endCutJob(std::nullopt);
    }
    if (std::exchange(m_killedForSilence, false)) {
        send(m_awaitingEnd ? m_latest.request : std::nullopt, m_latest.previewOnly);
        return;
    }
    const bool crashed = m_process.exitStatus() == QProcess::CrashExit;
    take({.kind = Reply::Kind::Error,
          .job = m_latest.job,
          .message = std::format("The worker stopped ({} {}), perhaps for lack of memory. Run starts a new one.",
                                 crashed ? "signal" : "exit status", m_process.exitCode())});
}

} // namespace gnnscope
