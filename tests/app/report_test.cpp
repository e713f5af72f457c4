#include "app/report/privacy.h"
#include "app/report/text_formats.h"
#include "app/views/views.h"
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

    void thousandsOfOperatorsShareOneSegmentOfTheBar()
    {
        Comparison comparison;
        Run& run = comparison.runs.emplace_back();
        for (int index = 1; index <= 12'000; ++index) {
            run.operators.emplace_back(OperatorRecord{.name = std::to_string(index)})
                .metrics.set(metric::operatorTime, index);
        }
        const Chart chart = view::timeByOperator(comparison, {});
        const std::vector<Bars::Segment>& segments = std::get<Bars>(chart.drawing).bars.at(0).segments;
        QCOMPARE(segments.size(), 200);
        QCOMPARE(segments.back().length, 11'801.0 * 11'802 / 2);
        QCOMPARE(chart.table.rows.size(), 12'000);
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
        VERIFY_CONTAINS(m_terminal.report("c.svg", {"--chart", "Where the time goes"}), ">Aggregate</text>");
        QCOMPARE(m_terminal.report("c.png", {"--chart", "Where the time goes"}).substr(1, 3), "PNG");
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
