#pragma once

#include "app/protocol/messages.h"

#include <QElapsedTimer>
#include <QObject>
#include <QProcess>
#include <QTimer>

namespace gnnscope {

/// Even if this one is killed.
void endWithThisProcess(QProcess& child);
/// None for this machine.
QStringList hostFlags(const std::string& host);

/// Keeps one `gnnscope worker` alive, and starts another when it dies or stops answering.
class WorkerClient : public QObject {
    Q_OBJECT

public:
    explicit WorkerClient(QString program);
    ~WorkerClient() override;

    /// Each ends the job before, of which nothing more is heard.
    void start(const Request& request) { send(request); }
    void preview(const Workload& workload) { send(Request{.workload = workload}, true); }
    void cancel() { send(std::nullopt); }
    /// Cancels, and then emits cutShort() if the job had finished any work.
    void cutJobShort();

    /// Empty for this machine. It ends the job, and the next starts a worker for that host.
    void setHost(const std::string& host);
    const std::string& host() const { return m_host; }

    /// 0 if there is no worker.
    qint64 processId() const { return m_process.processId(); }

Q_SIGNALS:
    /// A worker's death arrives as an Error.
    void replied(const gnnscope::Reply& reply);
    void cutShort(const gnnscope::Comparison& finished);

private:
    void send(const std::optional<Request>& request, bool previewOnly = false);
    void readReplies();
    void take(const Reply& reply);
    void handleSilence();
    void handleExit();
    /// So that it can still remove its temporary folders, it is only killed if it does not end by itself.
    void endWorker();
    /// With the job's own result, or else with its latest partial one.
    void endCutJob(const std::optional<Comparison>& result);

    QString m_program;
    std::string m_host;
    QProcess m_process;
    QTimer m_silence;
    Command m_latest;
    bool m_awaitingEnd = false;          ///< of the latest job
    int m_cutJob = 0;                    ///< whose finished work is awaited
    std::optional<Comparison> m_partial; ///< the latest of the latest job, or of that one
    QElapsedTimer m_sinceStart;
    bool m_greeted = false;
    bool m_killedForSilence = false;
    std::optional<GraphChoice> m_graphBeingRead;
};

} // namespace gnnscope
