// The part of Explorer that opens, reads and writes the workspace.

#include "app/ui/explorer.h"
#include "app/ui/preferences.h"
#include "support/files.h"

namespace gnnscope {

void Explorer::openWorkspace(const std::filesystem::path& path, Workspace::IfMissing ifMissing)
{
    bool empty = false;
    const bool opened = attempt([&] {
        auto workspace = std::make_unique<Workspace>(path, ifMissing);
        empty = workspace->empty();
        m_workspace = std::move(workspace);
        remember("recent", m_workspace->path());
        Q_EMIT workspaceChanged();
    });
    if (opened && empty) {
        m_lastComplete.reset();
        run();
    } else if (opened) {
        reopen(std::nullopt);
    }
}

void Explorer::reopen(std::optional<std::int64_t> id)
{
    attempt([&] {
        Comparison stored = m_workspace->load(id);
        stop();
        m_focus = {.run = stored.runs.size() - 1, .grouping = m_focus.grouping, .axes = m_focus.axes};
        m_notice.clear();
        // Traces cannot be run again, so the request before them stays.
        m_request = stored.imported() ? m_request : requestOf(stored);
        m_shownWorkload = stored.imported() ? Workload() : m_request.workload;
        show(std::move(stored));
        setError("");
    });
}

void Explorer::importFiles(const QStringList& files)
{
    if (!m_workspace) {
        setError("Imports are stored in a workspace, and none is open.");
        return;
    }
    cancel();
    auto* process = new QProcess(this);
    connect(process, &QProcess::finished, this, [this, process](int status, QProcess::ExitStatus how) {
        process->deleteLater();
        status == 0 && how == QProcess::NormalExit ? reopen(std::nullopt)
                                                   : setError(process->readAllStandardError().trimmed().toStdString());
    });
    endWithThisProcess(*process);
    process->setStandardOutputFile(QProcess::nullDevice());
    process->start(m_program, QStringList{QStringLiteral("import"), QStringLiteral("--workspace"),
                                          QString::fromStdString(m_workspace->path()), QStringLiteral("--")} +
                                  files);
}

std::filesystem::path Explorer::draftFolder() const
{
    return (m_workspace ? m_workspace->path().parent_path() : dataFolder()) / "edited-models";
}

void Explorer::saveIn(const std::filesystem::path& path)
{
    attempt([&] {
        auto workspace = std::make_unique<Workspace>(path, Workspace::IfMissing::Create);
        if (!workspace->idOf(m_comparison.uuid)) {
            Comparison own = withoutPinned(m_comparison);
            workspace->store(own);
        }
        m_workspace = std::move(workspace);
        Q_EMIT workspaceChanged();
        reopen(m_workspace->idOf(m_comparison.uuid));
    });
}

void Explorer::rename(std::int64_t id, const std::string& title)
{
    if (attempt([&] { m_workspace->rename(id, title); }) && m_comparison.id == id) {
        m_comparison.title = title;
    }
}

void Explorer::remove(std::int64_t id)
{
    if (attempt([&] { m_workspace->remove(id); }) && m_comparison.id == id) {
        m_comparison.id = 0;
        Q_EMIT statusChanged();
    }
}

void Explorer::store(const Answer& answer)
{
    if (m_workspace) {
        attempt([&] { m_workspace->store(answer); });
    }
}

void Explorer::nameStudent(const std::string& name)
{
    if (m_workspace) {
        attempt([&] { m_workspace->nameStudent(name); });
    }
}

} // namespace gnnscope
