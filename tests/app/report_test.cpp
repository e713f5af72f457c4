#include "app/report/lab_report.h"
#include "app/report/privacy.h"
#include "app/report/text_formats.h"
#include "support/text.h"
#include "tests/support/terminal.h"

#include <QRegularExpression>
#include <QStandardPaths>

namespace gnnscope {
namespace {

constexpr const char* hostile = "=1+1 <b>*x*</b> \\input{gone} %_$ 图 [a](b)";

/// With one comparison, of a file whose name is markup in every format.
class Stocked : public Terminal {
public:
    Stocked() { run({"run", write(std::string(replaced(hostile, "/", "")) + ".csv", "0,1\n1,2\n"), "--rounds", "6"}); }

    std::string report(const std::string& file, std::vector<std::string> flags = {}) const
    {
        flags.insert(flags.begin(), {"report", "-o", file, "--title", hostile, "--notes", hostile});
        const Outcome outcome = run(flags);
        return outcome.status == 0 ? contentOf(path(file)) : outcome.errors;
    }
};

} // namespace

class ReportTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void namesAndNotesStayText()
    {
        const std::string html = m_terminal.report("r.html");
        VERIFY_CONTAINS(html, "<h1>=1+1 &lt;b&gt;*x*&lt;/b&gt;");
        QCOMPARE(html.find("<b>"), std::string::npos);
        VERIFY_CONTAINS(m_terminal.report("r.md"), R"(# \=1+1 \<b\>\*x\*\</b\> \\input{gone} %\_\$ 图 \[a\](b))");
        VERIFY_CONTAINS(m_terminal.report("r.csv"), "\r\n'=1+1 <b>");
        const std::string latex = m_terminal.report("r.tex");
        VERIFY_CONTAINS(latex, R"(\textbackslash{}input\{gone\} \%\_\$ (U+56FE))");
        QCOMPARE(latex.find("\\input"), std::string::npos);
    }

    void theLatexCompiles()
    {
        const QString program = QStandardPaths::findExecutable(QStringLiteral("pdflatex"));
        if (program.isEmpty()) {
            QSKIP("TeX is not installed");
        }
        m_terminal.report("paper.tex");
        const Outcome outcome =
            runProgram(program.toStdString(), {"-halt-on-error", "-interaction=nonstopmode", "paper.tex"},
                       m_terminal.path(), {{"HOME", m_terminal.path()}, {"PATH", qgetenv("PATH").toStdString()}});
        QVERIFY2(outcome.status == 0, outcome.output.substr(outcome.output.size() - 600).c_str());
    }

    void itOpensWithItsConclusionAndHoldsWhatWasChosen()
    {
        const std::string text = m_terminal.report("r.md", {"--sections", "cache,Method"});
        VERIFY_CONTAINS(split(text, '\n').at(2), "torch-scatter");
        VERIFY_CONTAINS(text, "\n## Cache\n");
        VERIFY_CONTAINS(text, "\n## Repeat it\n");
        QCOMPARE(text.find("## Timeline"), std::string::npos);
        VERIFY_CONTAINS(m_terminal.report("no.md", {"--sections", "cash"}), "unknown section 'cash'");
        VERIFY_CONTAINS(m_terminal.report("no.svg"), "for one chart");
        QVERIFY(!std::filesystem::exists(m_terminal.path("no.md")));
    }

    void homeFoldersShowOnlyIfAskedFor()
    {
        for (const char* file : {"r.html", "r.md", "r.csv"}) {
            QCOMPARE(m_terminal.report(file).find(m_terminal.path()), std::string::npos);
        }
        VERIFY_CONTAINS(m_terminal.report("r.md", {"--show-paths"}), m_terminal.path());
        Document document{.blocks = {Document::Code{"gnnscope run '/data/home/ada/my graph.csv' --host ada@lab"}}};
        hideHomeFolders(document);
        QCOMPARE(std::get<Document::Code>(document.blocks.front()).text, "gnnscope run ~/'my graph.csv' --host lab");
    }

    void aPdfHasPagesAndAChartIsOneSheet()
    {
        const auto pagesOf = [](const std::string& pdf) {
            return QString::fromLatin1(pdf.data(), std::ssize(pdf))
                .count(QRegularExpression(QStringLiteral("/Type /Page\\b")));
        };
        QCOMPARE_GT(pagesOf(m_terminal.report("r.pdf")), 3);
        QCOMPARE(pagesOf(m_terminal.report("c.pdf", {"--chart", "summary"})), 1);
        VERIFY_CONTAINS(m_terminal.report("c.svg", {"--chart", "Where the time goes"}), ">Aggregation</text>");
        QCOMPARE(m_terminal.report("c.png", {"--chart", "Where the time goes"}).substr(1, 3), "PNG");
    }

    void aFigureHasItsSizeItsFontAndItsData()
    {
        const std::vector<std::string> chart{"--chart", "Speed-up over A"};
        const auto with = [&](std::vector<std::string> flags) {
            flags.insert(flags.end(), chart.begin(), chart.end());
            return flags;
        };
        const std::string whole = m_terminal.report("f.svg", chart);
        VERIFY_CONTAINS(whole, ">Speed-up over A · torch-scatter (measured)</text>");
        VERIFY_CONTAINS(whole, ">B · cpu</text>");
        VERIFY_CONTAINS(whole, "take turns");

        const std::string bare =
            m_terminal.report("f.svg", with({"--size", "127x50.8mm", "--font", "DejaVu Sans", "--font-size", "9",
                                             "--no-title", "--no-note", "--data", "f.csv"}));
        VERIFY_CONTAINS(bare, "width=\"127mm\" height=\"50.8mm\"");
        VERIFY_CONTAINS(bare, "font-family=\"DejaVu Sans,");
        QVERIFY(bare.find("(measured)</text>") == std::string::npos && bare.find("take turns") == std::string::npos);
        VERIFY_CONTAINS(contentOf(m_terminal.path("f.csv")), "Variant,Speed-up (ratio),");
        VERIFY_CONTAINS(contentOf(m_terminal.path("f.csv")), "\r\nA · torch-scatter,1,");

        VERIFY_CONTAINS(m_terminal.report("no.svg", with({"--font", "No Such Face"})), "unknown font");
        VERIFY_CONTAINS(m_terminal.report("no.svg", with({"--size", "3x"})), "--size '3x'");
        VERIFY_CONTAINS(m_terminal.report("no.svg", with({"--size", "1x1", "--font-size", "30"})), "too small");
        QVERIFY(!std::filesystem::exists(m_terminal.path("no.svg")));
    }

    void releasedChartNamesStillChooseTheirCharts()
    {
        for (const char* name :
             {"Operators", "Operators in B", "Roofline by least bytes", "Hit rates", "Live bytes during one pass",
              "Most live bytes by operator", "One pass, by thread", "What each pass saves in B", "The plan of B"}) {
            QVERIFY2(m_terminal.run({"report", "--chart", name, "-o", "old.csv"}).status == 0, name);
        }
    }

    void noFigureShowsABareLetter()
    {
        const std::string html = m_terminal.report("r.html");
        for (const char* bare :
             {">A</text>", ">B</text>", ">A</th>", ">B</th>", ">A</td>", ">B</td>", " in B<", " over A<"}) {
            QVERIFY2(html.find(bare) == std::string::npos, bare);
        }
    }

    void aStoredRunIsPinnedUnpaired()
    {
        const Terminal terminal;
        const auto other = terminal.ask({"run", "uniform:nodes=50", "--variant", "cpu", "--rounds", "6"});
        terminal.run({"run", "karate", "--variant", "cpu,label=Ours", "--rounds", "6"});
        terminal.run({"report", "--pin", other.at("runs").at(0).at("id").dump(), "-o", "r.md"});
        const std::string report = contentOf(terminal.path("r.md"));
        VERIFY_CONTAINS(report, "**Ours takes ");
        VERIFY_CONTAINS(report, "| B · cpu (uniform) |");
        VERIFY_CONTAINS(report, "| unpaired |");
        VERIFY_CONTAINS(report, "--variant cpu,label=Ours\n");
        VERIFY_CONTAINS(terminal.run({"report", "--pin", "99", "-o", "r.md"}).errors, "there is no run 99");
    }

    void aLabReportHasEachStudentsStepsInOrder()
    {
        const auto answer = [](const char* origin, const char* lesson, int step, const char* prediction,
                               std::string_view outcome) {
            return Answer{.origin = origin,
                          .lesson = lesson,
                          .step = step,
                          .prediction = prediction,
                          .outcome = std::string(outcome)};
        };
        const std::array answers{answer("one", "L", 1, "yes", "no"),     answer("two", "L", 0, "yes", "yes"),
                                 answer("one", "M", 0, "no", undecided), answer("one", "L", 0, "no", "no"),
                                 answer("one", "L", 1, "no", "no"),      answer("one", "M", 0, "yes", "yes")};
        std::vector<const Answer*> all;
        std::ranges::transform(answers, std::back_inserter(all), [](const Answer& each) { return &each; });
        const std::vector<StudentWork> students = workByStudent(all);
        QCOMPARE(students.at(0).steps, (std::vector<StudentWork::Step>{{all[3]}, {all[0], all[4]}, {all[2], all[5]}}));
        QCOMPARE(students.at(0).scoreText(), "Of 3 first predictions, the measurements bore out 2.");
        QCOMPARE(students.at(1).name, "two");
    }

    void aCsvGivesEachNumberInOneUnit()
    {
        const Chart chart{.title = "T",
                          .table = {.columns = {{"a"}, {"b"}, {"c"}, {"d"}},
                                    .rows = {{{{"x"}, {"4.5 µs"}, {"2.00× slower"}, {"1,024"}}}}}};
        const std::string text = csvOf({"R", {Document::Paragraph{}, chart}});
        VERIFY_CONTAINS(text,
                        "x,b,4.5 µs,0.0045,ms\r\nR,T,,1,x,c,2.00× slower,0.5,ratio\r\nR,T,,1,x,d,\"1,024\",1024,\r\n");
    }

    void aClassIsImportedOnceAndSetSideBySide()
    {
        const Terminal teacher;
        for (const std::string student : {"first", "second"}) {
            teacher.write(student + "/g.csv", "0,1\n1,2\n");
            QCOMPARE(
                teacher.run({"run", student + "/g.csv", "--rounds", "6", "--workspace", student + "/default.gnnscope"})
                    .status,
                0);
        }
        const std::vector<std::string> import{"import", "first/default.gnnscope", "second/default.gnnscope"};
        QCOMPARE(teacher.ask(import).at("runs").size(), 4);
        QCOMPARE(teacher.ask(import).at("runs").size(), 0);
        QCOMPARE(teacher.run({"report", "--machines", "-o", "class.md"}).status, 0);
        VERIFY_CONTAINS(contentOf(teacher.path("class.md")), "On 2 machines, cpu is from");
        VERIFY_CONTAINS(contentOf(teacher.path("class.md")), "| second/default |");
    }

private:
    Stocked m_terminal;
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::ReportTest)
#include "report_test.moc"
