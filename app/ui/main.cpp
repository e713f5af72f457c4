// gnnscope-ui: the window, and the writer of reports. `gnnscope` starts it, and has checked the arguments.
#include "app/charts/look.h"
#include "app/printing/report_file.h"
#include "app/report/compose.h"
#include "app/ui/main_window.h"
#include "app/ui/preferences.h"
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
    const QCommandLineOption chosen(toQt("choice"), toQt("What the report holds."), toQt("JSON"));
    QCommandLineParser flags;
    flags.addHelpOption();
    flags.addOptions({workspace, report, chosen});
    flags.addPositionalArgument(toQt("FILE"), toQt("A graph, a model or a workspace."));

    // A report needs no display, and Qt must know that before it starts.
    if (std::ranges::count(std::span(argv, argc), std::string_view("--report")) > 0) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    flags.process(application);
    QApplication::setDesktopFileName(toQt("gnnscope"));
    applyLook(preferences().value("theme").toString());
    const std::filesystem::path workspacePath =
        flags.isSet(workspace) ? flags.value(workspace).toStdString() : defaultWorkspacePath().string();
    if (flags.isSet(report)) {
        const ReportChoice choice = decodeChoice(flags.value(chosen).toStdString());
        const std::string file = flags.value(report).toStdString();
        const Document document =
            compose(contentsOf(Workspace(workspacePath, Workspace::IfMissing::Fail), choice), choice);
        writeFileWhole(file, reportBytes(document, formatOf(file, choice)));
        return 0;
    }

    Explorer explorer(QApplication::applicationDirPath() + toQt("/gnnscope"), workspacePath);
    MainWindow window(explorer);
    window.restoreLayout();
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
