#include "app/cli/commands.h"
#include "app/cli/interruption.h"
#include "app/cli/json_output.h"
#include "app/cli/slurm.h"
#include "app/cli/terminal.h"
#include "app/compare/compare.h"
#include "app/remote/worker_link.h"
#include "app/views/sweep_views.h"
#include "storage/workspace.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>
#include <iostream>
#include <thread>

namespace gnnscope {
namespace {

using Point = Experiment::Point;

/// Empty if all of it went well.
std::string faultOf(const Comparison& comparison)
{
    const auto failed = std::ranges::find_if_not(comparison.runs, &Run::isSound);
    if (comparison.cutShort) {
        return "was cut short.";
    }
    return failed == comparison.runs.end() ? "" : "failed. " + failed->failure + failed->divergence;
}

class SweepJob {
public:
    explicit SweepJob(const Options& options)
        : m_options(options),
          m_points(Experiment::open(options.subject).points()),
          m_workspace(options.workspacePath(), Workspace::IfMissing::Create)
    {
        // The same experiment on another machine is another sweep.
        for (Point& point : m_points) {
            point.place.sweep += options.slurm ? "-slurm" : (options.host.name.empty() ? "" : "-" + options.host.name);
            point.request.pythons = options.request.pythons;
            point.request.launch = options.request.launch;
            point.request.allowsPython = options.request.allowsPython;
            for (const std::string& model : point.request.models()) {
                if (runsUsersPython(model) && !point.request.allowsPython) {
                    throw InputError(std::format(
                        "the experiment runs the Python code of {}. If you trust it, add --allow-python", model));
                }
            }
        }
        for (const Comparison& stored : options.afresh ? std::vector<Comparison>() : results()) {
            if (stored.point && faultOf(stored).empty()) {
                m_done.insert(stored.point->index);
            }
        }
    }

    std::vector<Comparison> results() const { return m_workspace.sweep(m_points.front().place.sweep); }

    void runHere()
    {
        // In a process of its own, a point that runs out of memory ends only itself.
        WorkerLink link(m_options.host);
        const ProgressLine line;
        interruption::defer(true);
        for (const Point& point : missing()) {
            interruption::cancellation().throwIfRequested();
            const auto onNews = [&](const Reply& news) {
                if (news.kind == Reply::Kind::Progress) {
                    line.show(
                        {std::format("Point {} of {}: {}", point.place.index + 1, m_points.size(), news.progress.stage),
                         (static_cast<double>(m_done.size()) + news.progress.share) /
                             static_cast<double>(m_points.size()),
                         false, news.progress.secondsLeft, news.progress.losses});
                }
            };
            store(point, [&] { return link.run(point.request, onNews, interruption::cancellation()); });
        }
    }

    void runOnSlurm()
    {
        SlurmSweep slurm(m_workspace.path().string() + "-jobs/" + m_points.front().place.sweep);
        const std::set<int> queued = collect(slurm);
        std::vector<Point> wanted = missing();
        std::erase_if(wanted, [&](const Point& point) { return queued.contains(point.place.index); });
        slurm.submit(wanted);
        std::cerr << std::format("Submitted {}, beside {} in the queue. Run this again to collect their results.\n",
                                 formatCount(std::ssize(wanted), "job"), queued.size());
        while (m_options.waits && !collect(slurm).empty()) {
            std::this_thread::sleep_for(std::chrono::seconds(5));
        }
    }

private:
    std::vector<Point> missing() const
    {
        std::vector<Point> points = m_points;
        std::erase_if(points, [this](const Point& point) { return m_done.contains(point.place.index); });
        return points;
    }

    /// Returns the points whose results are still to come.
    std::set<int> collect(SlurmSweep& slurm)
    {
        std::set<int> pending = askQueue(slurm);
        for (const Point& point : m_points) {
            const int index = point.place.index;
            if (pending.contains(index) || !slurm.wasSubmitted(index)) {
                continue;
            }
            if (!slurm.hasReplied(index) && slurm.mayYetReply(index)) {
                pending.insert(index);
            } else {
                store(point, [&] { return slurm.resultOf(index); });
                slurm.forget(index);
            }
        }
        return pending;
    }

    /// A failed squeue says nothing of the jobs, so none is given up or submitted again for it.
    std::set<int> askQueue(SlurmSweep& slurm) const
    {
        constexpr std::chrono::seconds longestPause(60);
        const int attempts = m_options.waits ? 20 : 4;
        std::chrono::seconds pause(1);
        for (int attempt = 1;; ++attempt) {
            if (std::optional<std::set<int>> queued = slurm.queued()) {
                return std::move(*queued);
            }
            if (attempt == attempts) {
                throw std::runtime_error(
                    std::format("squeue keeps failing: {}. The jobs go on, and running this again collects them",
                                slurm.complaint()));
            }
            ProgressLine::note(std::format("squeue failed, and will be asked again: {}", slurm.complaint()));
            std::this_thread::sleep_for(std::exchange(pause, std::min(2 * pause, longestPause)));
        }
    }

    void store(const Point& point, const std::function<Comparison()>& obtain)
    {
        Comparison comparison = newComparison();
        try {
            comparison = obtain();
        } catch (const HostUnreachable&) {
            // Every later point would fail in the same way.
            throw;
        } catch (const std::runtime_error& error) {
            comparison.workload = point.request.workload;
            comparison.graph.title = point.place.coordinates.front().second;
            comparison.modelName = point.place.coordinates.at(1).second;
            for (const VariantChoice& variant : point.request.variants) {
                comparison.runs.push_back({.variant = variant.text, .slot = variant.slot, .failure = error.what()});
            }
        }
        comparison.point = point.place;
        if (storeOrRescue(comparison, m_workspace.path()).rescued) {
            throw std::runtime_error("the sweep stops here. Running it again goes on from there");
        }
        const std::string fault = faultOf(comparison);
        if (fault.empty()) {
            m_done.insert(point.place.index);
        }
        ProgressLine::note(std::format("Point {} of {} ({}) {}", point.place.index + 1, m_points.size(),
                                       placeText(point.place), fault.empty() ? "is stored." : fault));
    }

    const Options& m_options;
    std::vector<Point> m_points;
    Workspace m_workspace;
    std::set<int> m_done;
};

} // namespace

int sweepCommand(const Options& options)
{
    SweepJob job(options);
    options.slurm ? job.runOnSlurm() : job.runHere();
    const std::vector<Comparison> results = job.results();
    nlohmann::json json{{"points", nlohmann::json::array()}};
    bool failed = false;
    for (const Comparison& comparison : results) {
        failed = failed || !faultOf(comparison).empty();
        const SweepPoint place = comparison.point.value_or(SweepPoint());
        json["sweep"] = place.sweep;
        json["points"].push_back(comparisonJson(comparison));
        json["points"].back()["coordinates"] = std::map(place.coordinates.begin(), place.coordinates.end());
    }
    if (options.json) {
        printJson(json);
    } else if (!results.empty()) {
        std::cout << chartText(view::sweepTable(results, {})) << chartText(view::sweepMeans(results, {}))
                  << chartText(view::crossovers(results, {}));
    }
    return failed ? exitFailedRun : 0;
}

int pointCommand(const Options& options)
{
    const Command command = decodeCommand(readSmallFile(options.subject, 1 << 20));
    // Slurm sends SIGTERM shortly before it kills a job at its time limit.
    Workbench workbench(interruption::cancellation());
    const Listener listener{
        .onProgress = [](const Progress& progress) { interruption::defer(!progress.readingGraph); }};
    writeFileWhole(options.outputFile,
                   encode(Reply{.kind = Reply::Kind::Result,
                                .comparison = compare(workbench, command.request.value_or(Request()), listener)}));
    return 0;
}

} // namespace gnnscope
