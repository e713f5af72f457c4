#include "app/report/compose.h"

#include "app/report/conclusions.h"
#include "app/report/lab_report.h"
#include "app/report/method.h"
#include "app/report/privacy.h"
#include "app/views/answers.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "app/views/machine_views.h"
#include "app/views/pinning.h"
#include "app/views/repeat_command.h"
#include "app/views/sweep_views.h"
#include "app/views/views.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {
namespace {

using Heading = Document::Heading;
using Paragraph = Document::Paragraph;

/// In any letter case, and by its earlier title too.
bool isCalled(const Chart& chart, const std::string& title)
{
    return !title.empty() && (lowercase(chart.title) == lowercase(title) || lowercase(chart.alias) == lowercase(title));
}

class Composer {
public:
    Composer(const ReportContents& contents, const ReportChoice& choice) : m_contents(contents), m_choice(choice)
    {
        std::ranges::transform(
            choice.sections, std::inserter(m_sections, m_sections.end()), [](const std::string& given) {
                const std::vector<std::string> known = sectionNames();
                const auto found = std::ranges::find(known, lowercase(trimmed(presentTabName(given))), lowercase);
                if (found == known.end()) {
                    throw InputError(unknownName("section", given, known));
                }
                return *found;
            });
    }

    Document document()
    {
        if (!m_contents.answers.empty()) {
            addLessons();
        }
        std::ranges::for_each(m_contents.comparisons, [this](const Comparison& each) { addComparison(each); });
        std::ranges::for_each(m_contents.sweeps, [this](Sweep each) { addSweep(each); });
        for (const std::vector<Comparison>& group : m_contents.machines) {
            begin(titleOf(group.front()) + " on several machines", conclusionOfMachines(group));
            add(view::acrossMachines(group));
        }
        if (!m_choice.title.empty() || m_document.title.empty()) {
            m_document.title = m_choice.title.empty() ? "gnnscope report" : m_choice.title;
        }
        return m_document;
    }

private:
    bool standsAlone() const
    {
        return m_contents.comparisons.size() + m_contents.sweeps.size() + m_contents.machines.size() +
                   (m_contents.answers.empty() ? 0 : 1) ==
               1;
    }

    bool wants(const std::string& section) const { return m_sections.empty() || m_sections.contains(section); }
    void add(Document::Block block) { m_document.blocks.push_back(std::move(block)); }
    void addHeading(std::string text) { add(Heading{std::move(text), standsAlone() ? 2 : 3}); }

    void begin(const std::string& title, const std::string& conclusion)
    {
        const bool first = m_document.blocks.empty();
        if (standsAlone()) {
            m_document.title = title;
        } else {
            add(Heading{title});
        }
        add(Paragraph{conclusion, true});
        for (const std::string_view line : split(first ? m_choice.notes : std::string_view(), '\n')) {
            if (!trimmed(line).empty()) {
                add(Paragraph{std::string(trimmed(line))});
            }
        }
    }

    void addSummary(const Comparison& comparison)
    {
        if (!comparison.imported()) {
            add(Paragraph{std::format("{}. {}. {}.", graphText(comparison.graph), workloadText(comparison),
                                      machineText(comparison))});
        }
        Chart summary = view::summary(comparison, {});
        summary.note = roundsText(comparison) + ".";
        add(summary);
    }

    Focus focusFor(Describe describe, const Comparison& comparison) const
    {
        const std::string_view usual = describe == view::timeByOperator ? "kind" : "layer";
        const auto* grouping = std::ranges::find(groupingNames, m_choice.grouping.empty() ? usual : m_choice.grouping);
        Focus focus{.run = ownRunCount(comparison) - 1,
                    .grouping = static_cast<Grouping>(grouping - groupingNames.begin())};
        if (m_choice.axes.size() == focus.axes.size()) {
            std::ranges::copy(m_choice.axes, focus.axes.begin());
        }
        return focus;
    }

    /// Views with nothing to show are left out.
    std::vector<Chart> chartsOf(std::string_view tab, const Comparison& comparison) const
    {
        std::vector<Chart> charts;
        for (const Placement& placement : allPlacements()) {
            if (placement.tab == tab && tabApplies(tab, comparison)) {
                charts.push_back(placement.describe(comparison, focusFor(placement.describe, comparison)));
            }
        }
        std::erase_if(charts, [](const Chart& chart) { return !chart.whyEmpty.empty(); });
        return charts;
    }

    void addComparison(const Comparison& comparison)
    {
        begin(titleOf(comparison), conclusionOf(comparison));
        addSummary(comparison);
        if (const std::vector<std::string> notes = notesOf(comparison); !notes.empty()) {
            add(Document::Items{notes});
        }
        for (const std::string& tab : tabNames()) {
            if (const std::vector<Chart> charts = wants(tab) ? chartsOf(tab, comparison) : std::vector<Chart>();
                !charts.empty()) {
                addHeading(tab);
                if (const TabAnswer answer = answerOf(tab, comparison, focusFor(nullptr, comparison));
                    !answer.text.empty()) {
                    add(Paragraph{std::format("{} (This is {}.)", answer.text, nameOf(answer.source))});
                }
                m_document.blocks.insert(m_document.blocks.end(), charts.begin(), charts.end());
            }
        }
        if (!comparison.imported() && wants("Method")) {
            addHeading("Method");
            add(Document::Items{methodOf(comparison)});
            addHeading("Repeat it");
            add(Document::Code{repeatCommand(comparison)});
            if (comparison.workload.task != "bfs") {
                add(Paragraph{"The model:"});
                add(Document::Code{comparison.modelSource});
                for (const Run& run : comparison.runs) {
                    if (const std::optional<OtherModel>& other = run.otherModel;
                        other && other->source != comparison.modelSource) {
                        add(Paragraph{std::format("The model of {}:", titleOf(run))});
                        add(Document::Code{other->source});
                    }
                }
            }
        }
    }

    void addSweep(Sweep sweep)
    {
        begin(sweep.front().point.value_or(SweepPoint()).title, conclusionOfSweep(sweep));
        for (const DescribeSweep describe : view::ofSweep) {
            if (Chart chart = describe(sweep, {}); chart.whyEmpty.empty()) {
                add(std::move(chart));
            }
        }
        if (wants("Method")) {
            addHeading("Method of the first point");
            add(Document::Items{methodOf(sweep.front())});
            add(Document::Code{repeatCommand(sweep.front())});
        }
    }

    const std::optional<Comparison>& comparisonOf(const Answer& answer) const
    {
        return std::ranges::find(m_contents.answers, &answer, [](const auto& each) { return &each.first; })->second;
    }

    void addStep(const StudentWork::Step& attempts, const std::string& prefix)
    {
        const Answer& first = *attempts.front();
        addHeading(std::format("{}{}, step {}", prefix, first.lesson, first.step + 1));
        add(Paragraph{first.question});
        add(Document::Items{{"Predicted: " + first.prediction, "Found: " + first.outcome}});
        add(Paragraph{first.explanation});
        for (const Answer* attempt : attempts) {
            if (attempt != &first) {
                add(Paragraph{
                    std::format("Run again. Predicted: {}. Found: {}.", attempt->prediction, attempt->outcome)});
            }
            if (!attempt->note.empty()) {
                add(Paragraph{"Note: " + attempt->note});
            }
        }
        if (const std::optional<Comparison>& comparison = comparisonOf(first)) {
            addSummary(*comparison);
            if (const std::vector<Chart> charts = chartsOf(first.tab, *comparison); !charts.empty()) {
                const auto named =
                    std::ranges::find_if(charts, [&](const Chart& chart) { return isCalled(chart, first.chart); });
                add(named != charts.end() ? *named : charts.front());
            }
            add(Document::Code{repeatCommand(*comparison)});
        }
    }

    void addLessons()
    {
        std::vector<const Answer*> answers;
        std::ranges::transform(m_contents.answers, std::back_inserter(answers),
                               [](const auto& each) { return &each.first; });
        const std::vector<StudentWork> students = workByStudent(answers);
        const auto nameOfStudent = [](const StudentWork& work) {
            return work.name.empty() ? "This workspace" : work.name;
        };
        if (const StudentWork& only = students.front(); students.size() == 1) {
            begin(only.name.empty() ? "Lab report" : "Lab report of " + only.name, only.scoreText());
        } else {
            begin("Lab report", std::format("It holds the work of {}.", formatCount(std::ssize(students), "student")));
            Document::Items scores;
            std::ranges::transform(students, std::back_inserter(scores.texts), [&](const StudentWork& work) {
                return nameOfStudent(work) + ": " + work.scoreText();
            });
            add(scores);
        }
        for (const StudentWork& work : students) {
            for (const StudentWork::Step& step : work.steps) {
                addStep(step, students.size() > 1 ? nameOfStudent(work) + ": " : "");
            }
        }
        if (const std::optional<Comparison>& last = m_contents.answers.back().second; last && wants("Method")) {
            addHeading("Method of the last step");
            add(Document::Items{methodOf(*last)});
        }
    }

    const ReportContents& m_contents;
    const ReportChoice& m_choice;
    std::set<std::string> m_sections;
    Document m_document;
};

void keepOnlyChart(Document& document, const std::string& title)
{
    std::vector<std::string> titles;
    for (const Document::Block& block : document.blocks) {
        if (const auto* chart = std::get_if<Chart>(&block)) {
            if (isCalled(*chart, title)) {
                document = {chart->title, {*chart}};
                return;
            }
            titles.push_back(chart->title);
        }
    }
    throw InputError(unknownName("chart", title, titles));
}

} // namespace

ReportContents contentsOf(const Workspace& workspace, const ReportChoice& choice)
{
    ReportContents contents;
    std::ranges::transform(choice.comparisons, std::back_inserter(contents.comparisons),
                           [&](std::int64_t id) { return workspace.load(id); });
    for (const std::int64_t run : choice.pins) {
        const auto [origin, index] = workspace.loadWithRun(run);
        for (Comparison& comparison : contents.comparisons) {
            addPinned(comparison, Pin(origin, index));
        }
    }
    for (const std::string& name : choice.sweeps) {
        const std::vector<SweepPoint> known = workspace.sweeps();
        const auto found = std::ranges::find_if(known, [&](const SweepPoint& each) {
            return each.sweep == name || lowercase(each.title) == lowercase(name);
        });
        if (found == known.end() || contents.sweeps.emplace_back(workspace.sweep(found->sweep)).empty()) {
            std::vector<std::string> titles;
            std::ranges::transform(known, std::back_inserter(titles), &SweepPoint::title);
            throw InputError(known.empty() ? "the workspace holds no sweep" : unknownName("sweep", name, titles));
        }
    }
    for (const Answer& answer : choice.lessons ? workspace.answers() : std::vector<Answer>()) {
        const std::optional<std::int64_t> id = workspace.idOf(answer.comparison);
        contents.answers.emplace_back(answer, id ? std::optional(workspace.load(id)) : std::nullopt);
    }
    if (choice.lessons && contents.answers.empty()) {
        throw InputError("no step of a lesson has been answered in this workspace");
    }
    if (choice.machines) {
        contents.machines = sharedExperiments(workspace.list());
    }
    if (choice.machines && contents.machines.empty()) {
        throw InputError("no experiment in this workspace ran on several machines. Import other workspaces first");
    }
    return contents;
}

Document compose(const ReportContents& contents, const ReportChoice& choice)
{
    Document document = Composer(contents, choice).document();
    if (!choice.chart.empty()) {
        keepOnlyChart(document, choice.chart);
        document.figure = choice.figure;
    }
    if (!choice.showsPaths) {
        hideHomeFolders(document);
    }
    return document;
}

} // namespace gnnscope
