#pragma once

#include "app/report/choice.h"
#include "app/ui/worker_client.h"
#include "app/views/pinning.h"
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
    /// Has a run for each variant of the request, though perhaps an empty one, and after those the pinned runs.
    const Comparison& comparison() const { return m_comparison; }
    /// Of the request, as workKind() gives it.
    const std::string& kind() const { return m_kind; }
    const Focus& focus() const { return m_focus; }
    const Run& selectedRun() const { return m_comparison.runs[m_focus.run]; }
    bool running() const { return m_running; }
    bool complete() const { return m_complete; }
    const Progress& progress() const { return m_progress; }
    /// What the last change did besides what was asked for. Undo takes both back.
    const std::string& notice() const { return m_notice; }
    const std::string& error() const { return m_error; }
    const Abilities& machine() const { return m_machine; }
    /// Null if none could be opened.
    const Workspace* workspace() const { return m_workspace.get(); }
    const WorkerClient& worker() const { return m_worker; }
    /// The command line's.
    const QString& program() const { return m_program; }
    const std::string& host() const { return m_worker.host(); }

    void setRequest(Request request);
    void setWorkload(const Workload& workload);
    /// Empty for this machine.
    void setHost(const std::string& host);
    bool canUndo() const { return !m_earlier.empty(); }
    bool canRedo() const { return !m_later.empty(); }
    void undo();
    void redo();
    /// The user has agreed to run that module's file, for as long as the window is open.
    void allowPython(const std::string& model);
    /// Goes back to the request of the comparison on screen.
    void declinePython();
    /// Whether that model can run without asking.
    bool mayRun(const std::string& model) const;
    /// A graph, a model, a workspace, a lesson or an experiment, by its kind.
    void open(const std::string& name);
    /// Has the worker read a graph and run nothing. The answers arrive through previewed().
    void preview(const Workload& workload);
    /// Goes back to a comparison that the preview interrupted.
    void abandonPreview();
    void run();
    /// Runs the request with that study before it, of the selected variant. The request stays a plain one.
    void study(Study kind, const TuningLimits& limits = {});
    void cancel();

    // These act on the selected variant.
    void changeVariant(const std::string& text);
    void removeVariant();
    void makeBaseline();
    bool canAddVariant() const;
    /// `clonedFrom` is the slot of the variant that it is made from.
    void addVariant(const std::string& text, int clonedFrom = -1);
    /// It stays beside every comparison until it is removed.
    void pin(Pin stored);

    void selectRun(std::size_t index);
    void selectOperator(const std::string& name);
    void setFocus(Focus focus);
    void pointAt(const std::string& tab, const Focus& focus);

    void openWorkspace(const std::filesystem::path& path, Workspace::IfMissing ifMissing);
    /// The newest if no id is given. Nothing is run.
    void reopen(std::optional<std::int64_t> id);
    /// Has the command line store these traces side by side, or these workspaces' content, and then shows the newest.
    void importFiles(const QStringList& files);
    /// Stores the comparison there, and goes on in that workspace.
    void saveIn(const std::filesystem::path& path);
    void rename(std::int64_t id, const std::string& title);
    void remove(std::int64_t id);
    void store(const Answer& answer);
    void nameStudent(const std::string& name);
    /// Where edited models are kept: beside the workspace.
    std::filesystem::path draftFolder() const;

    /// Shows what `action` throws as the error. Returns whether it succeeded.
    bool attempt(const std::function<void()>& action);
    void setError(std::string message);
    void dismissNotice();
    /// In the status bar.
    void announce(std::string news);

Q_SIGNALS:
    /// The request, the comparison or the focus.
    void changed();
    /// The progress, the error or the workspace.
    void statusChanged();
    /// A comparison has run to its end.
    void finished();
    void workspaceChanged();
    void tabWanted(const std::string& tab);
    void switchWanted(const std::string& name);
    void metricWanted(const std::string& label);
    void lessonOpened(const std::string& file);
    void experimentOpened(const std::string& file);
    /// The request names Python code that the user has not chosen, and waits.
    void pythonNeedsConsent(const std::vector<std::string>& models);
    void previewed(const gnnscope::Reply& reply);

private:
    /// Runs m_request.
    void start();
    void take(const Reply& reply);
    void finish(Comparison result);
    void keepCutShort(Comparison finished);
    void show(Comparison comparison);
    void stop();
    /// Puts the pinned runs after the comparison's own, in place of those that it had.
    void showPins();

    QString m_program;
    WorkerClient m_worker;
    std::unique_ptr<Workspace> m_workspace;
    Request m_request;
    std::set<std::string> m_allowedPythonFiles;
    // For undo and redo; the nearest is the last.
    std::vector<Request> m_earlier;
    std::vector<Request> m_later;
    std::string m_kind = "infer";
    Workload m_shownWorkload; ///< as it was asked for, where the comparison's own is filled in
    Comparison m_comparison;
    std::optional<Comparison> m_lastComplete;
    std::vector<Pin> m_pins;
    Focus m_focus;
    bool m_running = false;
    bool m_complete = false;
    bool m_runsLong = false; ///< the job trains or studies, so Cancel keeps what it has finished
    bool m_loaded = false;   ///< whether the running job got past its graph and model
    Progress m_progress;
    std::string m_error;
    std::string m_notice;
    Abilities m_machine;
    bool m_previewing = false;
    bool m_previewInterrupted = false; ///< a comparison
};

} // namespace gnnscope
