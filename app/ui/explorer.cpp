#include "app/ui/explorer.h"

#include "app/scripts/lesson.h"
#include "app/ui/fitting.h"
#include "app/ui/preferences.h"
#include "engine/language/model_file.h"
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
    connect(&m_worker, &WorkerClient::cutShort, this, &Explorer::keepCutShort);
    attempt([&] { m_workspace = std::make_unique<Workspace>(workspace, Workspace::IfMissing::Create); });
}

void Explorer::setRequest(Request request)
{
    constexpr std::size_t mostUndone = 100;
    if ((m_running || m_lastComplete) &&
        (request.variants != m_request.variants || request.workload != m_request.workload ||
         request.whatIf != m_request.whatIf)) {
        m_earlier.push_back(m_request);
        m_earlier.erase(m_earlier.begin(), m_earlier.begin() + (m_earlier.size() > mostUndone ? 1 : 0));
        m_later.clear();
    }
    if (const std::string& graph = request.workload.graph.name; graph.starts_with('/')) {
        remember("recent", graph);
    }
    m_request = std::move(request);
    start();
}

void Explorer::undo()
{
    if (canUndo()) {
        m_later.push_back(std::exchange(m_request, m_earlier.back()));
        m_earlier.pop_back();
        start();
    }
}

void Explorer::redo()
{
    if (canRedo()) {
        m_earlier.push_back(std::exchange(m_request, m_later.back()));
        m_later.pop_back();
        start();
    }
}

void Explorer::setHost(const std::string& host)
{
    m_worker.setHost(host);
    m_shownWorkload = {};
    start();
}

void Explorer::allowPython(const std::string& model)
{
    m_allowedPythonFiles.insert(moduleNamed(model).value_or(ModuleName()).file);
}

bool Explorer::mayRun(const std::string& model) const
{
    return !runsUsersPython(model) || m_allowedPythonFiles.contains(moduleNamed(model).value_or(ModuleName()).file);
}

void Explorer::declinePython()
{
    m_request = m_lastComplete && !m_lastComplete->imported() ? requestOf(*m_lastComplete) : exampleRequest();
    Q_EMIT changed();
}

void Explorer::start()
{
    std::vector<std::string> unknownCode = m_request.models();
    std::erase_if(unknownCode, [this](const std::string& model) { return mayRun(model); });
    m_request.allowsPython = unknownCode.empty();
    if (!m_request.allowsPython && m_request.workload.task != "bfs") {
        stop();
        Q_EMIT pythonNeedsConsent(unknownCode);
        return;
    }
    m_notice.clear();
    m_request.timeLimitSeconds = timeLimitSeconds;
    m_kind = kindOf(m_request.workload);
    // What still holds stays on screen until the worker has better.
    const bool sameWorkload = m_request.workload == m_shownWorkload;
    const Comparison before = sameWorkload ? withoutPinned(m_comparison) : Comparison();
    m_comparison = before;
    m_comparison.id = 0;
    m_comparison.cutShort = false;
    m_comparison.ablation.clear();
    m_comparison.trials.clear();
    m_comparison.runs.clear();
    for (const VariantChoice& variant : m_request.variants) {
        const auto kept = std::ranges::find_if(
            before.runs, [&](const Run& run) { return run.slot == variant.slot && run.variant == variant.text; });
        Run& run = m_comparison.runs.emplace_back(
            kept != before.runs.end() ? *kept : Run{.variant = variant.text, .slot = variant.slot});
        run.clonedFrom = variant.clonedFrom;
        run.speedup.reset();
        run.samplesMs.clear();
    }
    showPins();
    m_shownWorkload = m_request.workload;
    m_focus.run = std::min(m_focus.run, m_request.variants.size() - 1);
    m_focus.operatorName = sameWorkload ? m_focus.operatorName : "";
    m_running = true;
    m_complete = m_loaded = m_previewing = m_previewInterrupted = false;
    m_progress = {.stage = "Starting"};
    m_runsLong = m_request.workload.epochs > 0 || m_request.study != Study::None;
    m_worker.start(m_request);
    m_request.study = Study::None;
    Q_EMIT changed();
    setError(m_workspace ? "" : m_error);
}

void Explorer::setWorkload(const Workload& workload)
{
    const Request before = m_request;
    setRequest(withWorkload(m_request, workload));
    m_notice = whatWasDropped(before, m_request);
    Q_EMIT statusChanged();
}

void Explorer::open(const std::string& name)
{
    if (looksLikeWorkspace(name)) {
        openWorkspace(name, Workspace::IfMissing::Fail);
        return;
    }
    if (lowercase(name).ends_with(".toml")) {
        remember("recent", absoluteIfFile(name));
        attempt([&] { Q_EMIT looksLikeLesson(name) ? lessonOpened(name) : experimentOpened(name); });
        return;
    }
    Workload workload = m_request.workload;
    if (const std::optional<ModuleName> module = moduleNamed(name)) {
        // To open the file itself is to name it.
        workload.model = absoluteModuleName(*module);
        allowPython(workload.model);
        workload.settings.clear();
        workload.weightsFile.clear();
        Request request = withWorkload(m_request, workload);
        if (!moduleNamed(m_request.workload.model)) {
            request.variants = {{"pyg", 0}, {"cpu", 1}};
        }
        setRequest(request);
        return;
    }
    if (lowercase(name).ends_with(".gnn")) {
        remember("recent", absoluteIfFile(name));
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
    start();
}

void Explorer::study(Study kind, const TuningLimits& limits)
{
    if (kind != Study::Calibrate) {
        // A study takes the last variant.
        m_focus.run = std::min(m_focus.run, m_request.variants.size() - 1);
        const auto selected = m_request.variants.begin() +
                              static_cast<std::ptrdiff_t>(std::exchange(m_focus.run, m_request.variants.size() - 1));
        std::rotate(selected, selected + 1, m_request.variants.end());
    }
    m_request.tuning = limits;
    m_request.study = kind;
    run();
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
        m_runsLong ? m_worker.cutJobShort() : m_worker.cancel();
    }
}

void Explorer::keepCutShort(Comparison finished)
{
    if (m_workspace) {
        attempt([&] { m_workspace->store(finished); });
    }
    // The user may have gone on to something else in the meantime.
    if (!m_running && !m_complete) {
        m_request.variants = requestOf(finished).variants;
        show(std::move(finished));
        Q_EMIT statusChanged();
    }
}

void Explorer::dismissNotice()
{
    m_notice.clear();
    Q_EMIT statusChanged();
}

void Explorer::announce(std::string news)
{
    m_progress = {.stage = std::move(news)};
    Q_EMIT statusChanged();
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
    m_kind = m_comparison.kind();
    m_lastComplete = m_comparison;
    showPins();
    m_complete = true;
    m_progress = {};
    m_focus.run = std::min(m_focus.run, m_comparison.runs.size() - 1);
    Q_EMIT changed();
}

void Explorer::finish(Comparison result)
{
    m_running = false;
    if (m_workspace) {
        attempt([&] { m_workspace->store(result); });
    }
    show(std::move(result));
    Q_EMIT finished();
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
        const Comparison before = withoutPinned(std::exchange(m_comparison, *reply.comparison));
        for (Run& run : m_comparison.runs) {
            if (const auto kept = std::ranges::find(before.runs, run.slot, &Run::slot);
                kept != before.runs.end() && !run.check && run.failure.empty()) {
                run = *kept;
            }
        }
        // A study may have added a variant.
        m_request.variants = requestOf(m_comparison).variants;
        showPins();
        m_loaded = true;
        Q_EMIT changed();
    } else if (reply.kind == Reply::Kind::Result && reply.comparison) {
        finish(*reply.comparison);
    } else {
        m_running = false;
        m_error = reply.message;
        // A graph or a model that cannot be used leaves the comparison before it on screen.
        // A module stays chosen, since it may only lack a setting.
        if (!m_loaded && m_lastComplete && !moduleNamed(m_request.workload.model)) {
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
