// gnnscope-ui: the window, and the writer of reports. `gnnscope` starts it, and has checked the arguments.
#include "app/charts/look.h"
#include "app/report/html_report.h"
#include "app/ui/main_window.h"
#include "support/errors.h"
#include "support/files.h"

#include <QApplication>
#include <QCommandLineParser>

#include <algorithm>
#include <iostream>

namespace gnnscope {
namespace {

int parseAndRun(int argc, char** argv)
{
    const QCommandLineOption workspace(toQt("workspace"), toQt("The file that holds comparisons."), toQt("FILE"));
    const QCommandLineOption report(toQt("report"), toQt("Write a report instead of opening the window."),
                                    toQt("FILE"));
    const QCommandLineOption comparison(toQt("comparison"), toQt("The one to report (the newest)."), toQt("NUMBER"));
    QCommandLineParser flags;
    flags.addHelpOption();
    flags.addOptions({workspace, report, comparison});
    flags.addPositionalArgument(toQt("FILE"), toQt("A graph, a model or a workspace."));

    // A report needs no display, and Qt must know that before it starts.
    if (std::ranges::count(std::span(argv, argc), std::string_view("--report")) > 0) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    flags.process(application);
    applyLook();
    const std::filesystem::path workspacePath =
        flags.isSet(workspace) ? flags.value(workspace).toStdString() : defaultWorkspacePath().string();
    if (flags.isSet(report)) {
        const auto id =
            flags.isSet(comparison) ? std::optional<std::int64_t>(flags.value(comparison).toLongLong()) : std::nullopt;
        writeFileWhole(flags.value(report).toStdString(),
                       htmlReport(Workspace(workspacePath, Workspace::IfMissing::Fail).load(id)));
        return 0;
    }

    Explorer explorer(QApplication::applicationDirPath() + toQt("/gnnscope"), workspacePath);
    MainWindow window(explorer);
    if (flags.positionalArguments().empty()) {
        explorer.run();
    } else {
        explorer.open(flags.positionalArguments().front().toStdString());
    }
    window.show();
    return QApplication::exec();
}

} // namespace
} // namespace gnnscope

int main(int argc, char** argv)
{
    try {
        return gnnscope::parseAndRun(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "gnnscope: " << error.what() << '\n';
        return dynamic_cast<const gnnscope::InputError*>(&error) != nullptr ? 2 : 1;
    }
}
