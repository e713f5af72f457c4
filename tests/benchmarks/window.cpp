// How the window feels, and whether it leaks. It is a program of its own, since it links Qt and no libtorch.
#include "profiling/statistics.h"
#include "support/quantities.h"
#include "tests/benchmarks/report.h"
#include "tests/support/user.h"

#include <iostream>
#include <map>

namespace gnnscope {
namespace {

using benchmark::Report;

void addRow(Report& report, const std::string& what, double milliseconds, double target)
{
    Report::row(
        {what, formatMilliseconds(milliseconds), report.target(formatMilliseconds(target), milliseconds <= target)});
}

/// qWaitFor looks only every 10 ms.
void spinUntil(Explorer& explorer, const std::function<bool()>& condition)
{
    while (!condition() && explorer.running()) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    QCoreApplication::processEvents();
}

bool hasFigures(const Explorer& explorer)
{
    return !explorer.comparison().runs.back().spans.empty();
}

void toggles(Report& report, User& user, const std::string& graph)
{
    user.explorer.setRequest({.workload = {.graph = {.name = graph}, .settings = {{"hidden", 16}}, .threads = 2},
                              .variants = {{"torch-sparse", 0}, {"cpu", 1}}});
    user.waitForEnd();
    std::vector<double> times;
    for (const char* name : {"prefetch", "fuse", "prefetch", "fuse", "simd", "simd", "balance"}) {
        const Stopwatch clock;
        user.click(name);
        spinUntil(user.explorer, [&] { return hasFigures(user.explorer); });
        times.push_back(clock.milliseconds());
        user.waitForEnd();
    }
    addRow(report, "From a toggle to its charts, on Cora", median(times), 300);
}

void firstFigure(Report& report, User& user, const char* graph)
{
    Explorer& explorer = user.explorer;
    explorer.setRequest({.workload = {.graph = {.name = graph, .features = 128, .classes = 40},
                                      .settings = {{"hidden", 128}},
                                      .threads = 2},
                         .variants = {{"cpu", 0}}});
    spinUntil(explorer, [&] { return explorer.progress().stage.starts_with("Preparing"); });
    const Stopwatch clock;
    spinUntil(explorer, [&] { return hasFigures(explorer); });
    const double milliseconds = clock.milliseconds();
    user.waitForEnd();
    addRow(report, std::format("A first figure after loading `{}`", graph), milliseconds, 2000);
}

void aroundTheRounds(Report& report, User& user)
{
    Explorer& explorer = user.explorer;
    // By the first word of each stage. The last, simulating, runs on until the comparison is stored.
    std::map<std::string, double> spent;
    for (explorer.setRequest(exampleRequest()); explorer.running();) {
        const std::string stage = explorer.progress().stage;
        const Stopwatch clock;
        spinUntil(explorer, [&] { return explorer.progress().stage != stage; });
        spent[stage.starts_with("Timing each") ? "Profiling" : stage.substr(0, stage.find_first_of(" ,"))] +=
            clock.milliseconds();
    }
    Report::row(
        {"Preparing the example and warming up", formatMilliseconds(spent["Preparing"] + spent["Warming"]), ""});
    addRow(report, "Checking, simulating and storing the example, against its rounds",
           spent["Checking"] + spent["Simulating"], spent["Timing"]);
}

void longTimeline(Report& report)
{
    Timeline timeline{.tracks = std::vector<Timeline::Track>(4, {.label = "thread"})};
    for (int index = 0; index < 1'000'000; ++index) {
        timeline.tracks[index % 4].blocks.push_back({index * 0.001, 0.003, colourOf(index % 3), "layer 1 · aggregate"});
    }
    ChartCanvas canvas;
    canvas.resize(900, 400);
    canvas.setChart({.drawing = timeline}, "");
    std::vector<double> frames;
    for (int frame = 0; frame < 60; ++frame) {
        const Stopwatch clock;
        frame % 2 == 0 ? canvas.zoom(1.3) : QTest::keyClick(&canvas, Qt::Key_Right);
        canvas.grab();
        frames.push_back(clock.milliseconds());
    }
    addRow(report, "The slowest frame of a million spans", std::ranges::max(frames), 1000.0 / 30);
}

void largeWorkspace(Report& report, User& user)
{
    user.start(6);
    user.waitForEnd();
    const std::string path = user.sandbox.path("large.gnnscope");
    Workspace large(path, Workspace::IfMissing::Create);
    for (Comparison each = user.explorer.comparison(); each.id < 5000;) {
        each.uuid = std::to_string(each.runs.front().id);
        large.store(each);
    }
    const Stopwatch clock;
    user.explorer.open(path);
    user.click("history");
    QCoreApplication::processEvents();
    const double milliseconds = clock.milliseconds();
    find<QDialog>(user.window, "").reject();
    addRow(report, "Opening 10,000 runs and their history", milliseconds, 1000);
}

double residentMebibytes(qint64 process)
{
    double pages = 0;
    std::ifstream(std::format("/proc/{}/statm", process)) >> pages >> pages;
    return pages / 256;
}

void staysFlat(Report& report, User& user)
{
    user.start(1);
    std::array<double, 2> before{};
    std::array<double, 2> after{};
    for (int toggle = 0; toggle < 1200; ++toggle) {
        user.click(toggle % 3 == 0 ? "fuse" : "prefetch");
        spinUntil(user.explorer, [] { return false; });
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        (toggle < 200 ? before : after) = std::array{residentMebibytes(QCoreApplication::applicationPid()),
                                                     residentMebibytes(user.explorer.worker().processId())};
    }
    for (const int process : {0, 1}) {
        Report::row({process == 0 ? "The window's memory over a thousand toggles" : "The worker's",
                     std::format("{:.1f} to {:.1f} MiB", before.at(process), after.at(process)),
                     report.target("flat", after.at(process) < before.at(process) * 1.05)});
    }
}

} // namespace
} // namespace gnnscope

/// The argument is Cora, which is otherwise downloaded.
int main(int argc, char** argv)
try {
    using namespace gnnscope;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const Sandbox settings;
    qputenv("XDG_CONFIG_HOME", settings.path().c_str());
    const QApplication application(argc, argv);
    applyLook(toQt("light"));
    User user;
    Report report;
    report.table({"The window", "Measured", "Target"});
    staysFlat(report, user);
    toggles(report, user, argc > 1 ? absoluteIfFile(argv[1]) : "cora");
    firstFigure(report, user, "rmat:scale=17,degree=16");
    firstFigure(report, user, "communities");
    aroundTheRounds(report, user);
    longTimeline(report);
    largeWorkspace(report, user);
    return report.exitStatus();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return gnnscope::benchmark::exitFailed;
}
