// The manual against the program.
#include "support/text.h"
#include "tests/support/terminal.h"

#include <format>

namespace gnnscope {
namespace {

std::filesystem::path inSource(const std::string& name)
{
    return std::filesystem::path(GNNSCOPE_SOURCE_DIR) / name;
}

/// The lines that run gnnscope in the page's blocks of `sh`. Blocks of `console` need a download, other hardware,
/// or minutes.
std::vector<std::string> commandsIn(const std::string& page)
{
    std::vector<std::string> commands;
    bool inside = false;
    for (const std::string_view line : split(page, '\n')) {
        inside = line.starts_with("```") ? line == "```sh" : inside;
        if (inside && (line.starts_with("gnnscope ") || (line.starts_with("./run ") && !line.starts_with("./run  ")))) {
            commands.emplace_back("gnnscope" + std::string(line.substr(line.find(' '))));
        }
    }
    return commands;
}

/// Its first block of TOML.
std::string exampleIn(const std::string& name)
{
    const std::string page = contentOf(inSource(name));
    const std::size_t start = page.find("```toml\n") + 8;
    return page.substr(start, page.find("```", start) - start);
}

} // namespace

class ManualTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theReferenceTablesAreThoseDeclared()
    {
        for (const std::string subject : {"optimizations", "metrics"}) {
            QVERIFY2(Terminal().run({"list", subject, "--markdown"}).output ==
                         contentOf(inSource(std::format("docs/{}.md", subject))),
                     std::format("out of date: ./run list {0} --markdown >docs/{0}.md", subject).c_str());
        }
    }

    void everyDocumentedCommandRuns()
    {
        Terminal terminal;
        terminal.provide("gnnscope", "exec " + shellWord(builtProgram("gnnscope")) + " \"$@\"");
        terminal.write("my-edges.csv", "source,target\n0,1\n1,2\n2,0\n");
        terminal.write("my-sweep.toml", exampleIn("docs/sweeps.md"));
        terminal.write("my-lesson.toml", exampleIn("docs/teaching.md"));
        std::vector<std::string> commands = commandsIn(contentOf(inSource("README.md")));
        for (const auto& entry : std::filesystem::directory_iterator(inSource("docs"))) {
            std::ranges::copy(commandsIn(contentOf(entry.path())), std::back_inserter(commands));
        }
        QCOMPARE_GE(commands.size(), 10);
        for (const std::string& command : commands) {
            const Outcome outcome = runProgram("/bin/sh", {"-c", command}, terminal.path(), terminal.variables);
            QVERIFY2(outcome.status == 0, (command + ": " + outcome.errors).c_str());
        }
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::ManualTest)
#include "manual_test.moc"
