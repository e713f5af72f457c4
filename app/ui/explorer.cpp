#include "app/ui/explorer.h"

#include "app/report/html_report.h"
#include "app/views/labels.h"
#include "engine/optimizations/variant.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Shorter than on the command line, since a user is waiting to toggle the next thing.
constexpr double timeLimitSeconds = 2;

} // namespace

Explorer::Explorer(QString workerProgram, const std::filesystem::path& workspace)
    : m_program(std::move(workerProgram)), m_worker(m_program), m_request(exampleRequest())
{
    for (const VariantChoice& variant : m_request.variants) {
        m_comparison.runs.push_back({.variant = variant.text, .slot = variant.slot});
    }
    m_focus.run = m_request.variants.size() - 1;
    connect(&m_worker, &WorkerClient::replied, this, &Explorer::take);
    attempt([&] { m_workspace = std::make_unique<Workspace>(workspace, Workspace::IfMissing::Create); });
}

void Explorer::setRequest(Request request)
{
    m_request = std::move(request);
    m_request.timeLimitSeconds = timeLimitSeconds;
    // What still holds stays on screen until the worker has better.
    const bool sameWorkload = m_request.workload == m_shownWorkload;
    const Comparison before = sameWorkload ? m_comparison : Comparison();
    m_comparison = before;
    m_comparison.id = 0;
    m_comparison.runs.clear();
    for (const VariantChoice& variant : m_request.variants) {
        const auto kept = std::ranges::find_if(
            before.runs, [&](const Run& run) { return run.slot == variant.slot && run.variant == variant.text; });
        Run& run = m_comparison.runs.emplace_back(
            kept != before.runs.end() ? *kept : Run{.variant = variant.text, .slot = variant.slot});
        run.speedup.reset();
        run.samplesMs.clear();
    }
    m_shownWorkload = m_request.workload;
    m_focus.run = std::min(m_focus.run, m_request.variants.size() - 1);
    m_focus.operatorName = sameWorkload ? m_focus.operatorName : "";
    m_running = true;
    m_complete = m_loaded = m_previewing = m_previewInterrupted = false;
    m_progress = {.stage = "Starting"};
    m_worker.start(m_request);
    Q_EMIT changed();
    setError(m_workspace ? "" : m_error);
}

void Explorer::setWorkload(const Workload& workload)
{
    Request request = m_request;
    request.workload = workload;
    if (workload.task != m_request.workload.task) {
        // What the new task cannot take is dropped.
        request.whatIf.parts = tabApplies("Distributed", {.workload = workload}) ? request.whatIf.parts : 0;
        for (VariantChoice& variant : request.variants) {
            attempt([&] { variant.text = Variant(variant.text).forTask(workload.task).text(); });
        }
    }
    setRequest(request);
}

void Explorer::open(const std::string& name)
{
    if (looksLikeWorkspace(name)) {
        openWorkspace(name, Workspace::IfMissing::Fail);
        return;
    }
    Workload workload = m_request.workload;
    if (lowercase(name).ends_with(".gnn")) {
        workload.model = absoluteIfFile(name);
        workload.settings.clear();
        workload.weightsFile.clear();
    } else {
        workload.graph = {.name = absoluteIfFile(name)};
    }
    setWorkload(workload);
}

void Explorer::preview(const Workload& workload)
{
    m_previewInterrupted = std::exchange(m_running, false) || m_previewInterrupted;
    m_previewing = true;
    m_worker.preview(workload);
    Q_EMIT statusChanged();
}

void Explorer::abandonPreview()
{
    m_previewing = false;
    if (std::exchange(m_previewInterrupted, false)) {
        run();
    } else {
        m_worker.cancel();
    }
}

void Explorer::run()
{
    setRequest(m_request);
}

void Explorer::cancel()
{
    stop();
    Q_EMIT changed();
    Q_EMIT statusChanged();
}

void Explorer::stop()
{
    if (std::exchange(m_running, false)) {
        m_worker.cancel();
    }
}

void Explorer::changeVariant(const std::string& text)
{
    m_request.variants[m_focus.run].text = text;
    run();
}

void Explorer::removeVariant()
{
    if (m_request.variants.size() > 1) {
        m_request.variants.erase(m_request.variants.begin() + static_cast<std::ptrdiff_t>(m_focus.run));
        run();
    }
}

void Explorer::makeBaseline()
{
    const auto selected = m_request.variants.begin() + static_cast<std::ptrdiff_t>(std::exchange(m_focus.run, 0));
    std::rotate(m_request.variants.begin(), selected, selected + 1);
    run();
}

bool Explorer::canAddVariant() const
{
    return m_request.variants.size() < distinctColours && !m_comparison.imported();
}

void Explorer::addVariant(const std::string& text)
{
    if (!canAddVariant()) {
        return;
    }
    int slot = 0;
    while (std::ranges::count(m_request.variants, slot, &VariantChoice::slot) > 0) {
        ++slot;
    }
    m_focus.run = m_request.variants.size();
    m_request.variants.push_back({.text = text, .slot = slot});
    run();
}

void Explorer::selectRun(std::size_t index)
{
    m_focus.run = std::min(index, m_comparison.runs.size() - 1);
    Q_EMIT changed();
}

void Explorer::selectOperator(const std::string& name)
{
    m_focus.operatorName = name;
    Q_EMIT changed();
}

void Explorer::openWorkspace(const std::filesystem::path& path, Workspace::IfMissing ifMissing)
{
    std::vector<Comparison> stored;
    const bool opened = attempt([&] {
        auto workspace = std::make_unique<Workspace>(path, ifMissing);
        stored = workspace->list();
        m_workspace = std::move(workspace);
    });
    if (opened && stored.empty()) {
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
        m_focus = {.run = stored.runs.size() - 1};
        // Traces cannot be run again, so the request before them stays.
        m_request = stored.imported() ? m_request : requestOf(stored);
        m_shownWorkload = stored.imported() ? Workload() : m_request.workload;
        show(std::move(stored));
        setError("");
    });
}

void Explorer::importTraces(const QStringList& files)
{
    if (!m_workspace) {
        setError("Traces are stored in a workspace, and none is open.");
        return;
    }
    cancel();
    auto* process = new QProcess(this);
    connect(process, &QProcess::finished, this, [this, process](int status, QProcess::ExitStatus how) {
        process->deleteLater();
        status == 0 && how == QProcess::NormalExit ? reopen(std::nullopt)
                                                   : setError(process->readAllStandardError().trimmed().toStdString());
    });
    process->setStandardOutputFile(QProcess::nullDevice());
    process->start(m_program, QStringList{QStringLiteral("import"), QStringLiteral("--workspace"),
                                          QString::fromStdString(m_workspace->path()), QStringLiteral("--")} +
                                  files);
}

std::filesystem::path Explorer::draftFolder() const
{
    return (m_workspace ? m_workspace->path().parent_path() : dataFolder()) / "edited-models";
}

void Explorer::exportReport(const std::filesystem::path& path)
{
    if (m_lastComplete && attempt([&] { writeFileWhole(path, htmlReport(*m_lastComplete)); })) {
        m_progress = {.stage = "Wrote " + path.filename().string()};
        setError("");
    }
}

bool Explorer::attempt(const std::function<void()>& action)
{
    try {
        action();
        return true;
    } catch (const std::exception& error) {
        setError(error.what());
        return false;
    }
}

void Explorer::setError(std::string message)
{
    m_error = std::move(message);
    Q_EMIT statusChanged();
}

void Explorer::show(Comparison comparison)
{
    m_comparison = std::move(comparison);
    m_lastComplete = m_comparison;
    m_complete = true;
    m_progress = {};
    m_focus.run = std::min(m_focus.run, m_comparison.runs.size() - 1);
    Q_EMIT changed();
}

void Explorer::take(const Reply& reply)
{
    if (reply.kind == Reply::Kind::Hello) {
        m_machine = reply.abilities;
        Q_EMIT changed();
    } else if (m_previewing) {
        Q_EMIT previewed(reply);
    } else if (reply.kind == Reply::Kind::Progress) {
        m_progress = reply.progress;
    } else if (reply.kind == Reply::Kind::Partial && reply.comparison) {
        const Comparison before = std::exchange(m_comparison, *reply.comparison);
        for (std::size_t index = 0; index < before.runs.size(); ++index) {
            if (Run& run = m_comparison.runs.at(index); !run.check && run.failure.empty()) {
                run = before.runs[index];
            }
        }
        m_loaded = true;
        Q_EMIT changed();
    } else if (reply.kind == Reply::Kind::Result && reply.comparison) {
        m_running = false;
        Comparison result = *reply.comparison;
        if (m_workspace) {
            attempt([&] { m_workspace->store(result); });
        }
        show(std::move(result));
    } else {
        m_running = false;
        m_error = reply.message;
        // A graph or a model that cannot be used leaves the comparison before it on screen.
        if (!m_loaded && m_lastComplete) {
            m_request = m_lastComplete->imported() ? exampleRequest() : requestOf(*m_lastComplete);
            m_shownWorkload = m_lastComplete->imported() ? Workload() : m_request.workload;
            show(*m_lastComplete);
        } else {
            Q_EMIT changed();
        }
    }
    Q_EMIT statusChanged();
}

} // namespace gnnscope
