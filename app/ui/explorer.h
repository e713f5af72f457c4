#pragma once

#include "app/ui/worker_client.h"
#include "app/views/views.h"
#include "storage/workspace.h"

#include <QObject>

#include <memory>

namespace gnnscope {

/// All that the window shows, and all that a user can do to it. Widgets read it, call it, and never call each other.
/// Every change of the request runs it at once.
class Explorer : public QObject {
    Q_OBJECT

public:
    Explorer(QString workerProgram, const std::filesystem::path& workspace);

    const Request& request() const { return m_request; }
    /// Has a run for each variant of the request, though perhaps an empty one.
    const Comparison& comparison() const { return m_comparison; }
    const Focus& focus() const { return m_focus; }
    bool running() const { return m_running; }
    bool complete() const { return m_complete; }
    const Progress& progress() const { return m_progress; }
    const std::string& error() const { return m_error; }
    const Abilities& machine() const { return m_machine; }
    /// Null if none could be opened.
    const Workspace* workspace() const { return m_workspace.get(); }
    const WorkerClient& worker() const { return m_worker; }

    void setRequest(Request request);
    void setWorkload(const Workload& workload);
    /// A graph, a model or a workspace, by its kind.
    void open(const std::string& name);
    /// Has the worker read a graph and run nothing. The answers arrive through previewed().
    void preview(const Workload& workload);
    /// Goes back to a comparison that the preview interrupted.
    void abandonPreview();
    void run();
    void cancel();

    // These act on the selected variant.
    void changeVariant(const std::string& text);
    void removeVariant();
    void makeBaseline();
    bool canAddVariant() const;
    void addVariant(const std::string& text);

    void selectRun(std::size_t index);
    void selectOperator(const std::string& name);

    void openWorkspace(const std::filesystem::path& path, Workspace::IfMissing ifMissing);
    /// The newest if no id is given. Nothing is run.
    void reopen(std::optional<std::int64_t> id);
    /// Has the command line store these traces side by side, and then shows them.
    void importTraces(const QStringList& files);
    /// Where edited models are kept: beside the workspace.
    std::filesystem::path draftFolder() const;
    void exportReport(const std::filesystem::path& path);

    /// Shows what `action` throws as the error. Returns whether it succeeded.
    bool attempt(const std::function<void()>& action);
    void setError(std::string message);

Q_SIGNALS:
    /// The request, the comparison or the focus.
    void changed();
    /// The progress, the error or the workspace.
    void statusChanged();
    void previewed(const gnnscope::Reply& reply);

private:
    void take(const Reply& reply);
    void show(Comparison comparison);
    void stop();

    QString m_program;
    WorkerClient m_worker;
    std::unique_ptr<Workspace> m_workspace;
    Request m_request;
    Workload m_shownWorkload; ///< as it was asked for, where the comparison's own is filled in
    Comparison m_comparison;
    std::optional<Comparison> m_lastComplete;
    Focus m_focus;
    bool m_running = false;
    bool m_complete = false;
    bool m_loaded = false; ///< whether the running job got past its graph and model
    Progress m_progress;
    std::string m_error;
    Abilities m_machine;
    bool m_previewing = false;
    bool m_previewInterrupted = false; ///< a comparison
};

} // namespace gnnscope
