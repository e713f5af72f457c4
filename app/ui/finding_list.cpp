#include "app/ui/finding_list.h"

#include "app/findings/findings.h"
#include "app/ui/script_dialog.h"
#include "app/ui/variant_strip.h"
#include "app/ui/widgets.h"
#include "app/views/cells.h"
#include "app/views/labels.h"

#include <QCheckBox>
#include <QSpinBox>

#include <format>

namespace gnnscope {
namespace {

QWidget* makeRow(Explorer& explorer, const Finding& finding, bool brief)
{
    auto* frame = new QFrame;
    frame->setObjectName(toQt("finding"));
    auto* texts = new QVBoxLayout;
    texts->setSpacing(2);
    texts->addWidget(makeParagraph(
        "title", std::format("In {}: {}", shortNameOf(explorer.comparison().runs[finding.run]), finding.sentence)));
    if (!brief) {
        texts->addWidget(makeParagraph("", finding.evidence));
    }
    texts->addWidget(makeParagraph(
        "gain", std::format("Remedy: {}{}. {}.{}", finding.remedy,
                            finding.variant.empty() ? "" : ", as in " + variantNameOf({.variant = finding.variant}),
                            gainSentence(finding.gain),
                            finding.measured ? " Measured: " + verdictCell(*finding.measured).text + "." : "")));
    QPushButton* evidence = makeButton("evidence", "Show evidence");
    evidence->setFlat(true);
    evidence->setToolTip(plainTip(finding.evidence));
    QPushButton* trial = makeButton("tryIt", finding.measured ? "Already tried" : "Try it");
    const std::string whyNot = finding.variant.empty() ? "This lies outside gnnscope." : whyNoMoreVariants(explorer);
    enableUnless(trial, finding.measured ? "The comparison has that variant." : whyNot, "Add " + finding.variant);

    auto* row = new QHBoxLayout(frame);
    row->setContentsMargins(12, 6, 10, 6);
    row->addLayout(texts, 1);
    row->addWidget(evidence);
    row->addWidget(trial);
    // A remedy for the user's own script has nothing to press.
    trial->setHidden(finding.variant.empty());
    if (const Comparison& comparison = explorer.comparison();
        !brief && comparison.runs[finding.run].variant.starts_with("pyg") && !finding.variant.empty()) {
        QPushButton* script = makeScriptButton();
        offerScript(script, comparison, finding.variant);
        row->addWidget(script);
        QObject::connect(script, &QPushButton::clicked, &explorer, [&explorer, frame, finding] {
            showScript(frame->window(), explorer.comparison(), finding.variant);
        });
    }
    QObject::connect(evidence, &QPushButton::clicked, &explorer,
                     [&explorer, finding] { explorer.pointAt(finding.tab, {finding.run, finding.operatorName}); });
    QObject::connect(trial, &QPushButton::clicked, &explorer, [&explorer, finding] {
        explorer.addVariant(finding.variant, explorer.comparison().runs[finding.run].slot);
    });
    return frame;
}

/// The one to show alone: the remedy that the selected variant tried, or else the best for it.
std::vector<Finding> topOf(const std::vector<Finding>& findings, const Explorer& explorer)
{
    const std::size_t selected = explorer.focus().run;
    auto top = std::ranges::find(findings, explorer.comparison().runs[selected].variant, &Finding::variant);
    top = top != findings.end() ? top : std::ranges::find(findings, selected, &Finding::run);
    return top != findings.end() ? std::vector{*top} : std::vector<Finding>();
}

QWidget* makeList(Explorer& explorer, bool brief)
{
    auto* list = new QWidget;
    auto* column = new QVBoxLayout(list);
    column->setContentsMargins({});
    QObject::connect(&explorer, &Explorer::changed, list, [list, column, brief, &explorer] {
        // While a comparison runs the rows stay, so that the charts below do not jump.
        list->setEnabled(explorer.complete());
        if (!explorer.complete()) {
            return;
        }
        clear(column);
        const std::vector<Finding> findings = findingsOf(explorer.comparison());
        for (const Finding& finding : brief ? topOf(findings, explorer) : findings) {
            column->addWidget(makeRow(explorer, finding, brief));
        }
        list->setHidden(column->count() == 0);
    });
    return list;
}

QWidget* makeStudyBar(Explorer& explorer)
{
    QPushButton* ablate = makeButton("ablate", "Run an ablation");
    QPushButton* tune = makeButton("tune", "Find the fastest");
    auto* budget = named<QSpinBox>("budget", "Seconds for the search");
    budget->setRange(1, 3600);
    budget->setValue(static_cast<int>(TuningLimits().seconds));
    budget->setPrefix(toQt("within "));
    budget->setSuffix(toQt(" s"));
    auto* lossy = new QCheckBox(toQt("Allow optimizations that change results"));
    auto* bar = new QWidget;
    auto* column = new QVBoxLayout(bar);
    column->setContentsMargins({});
    column->addWidget(barOf({ablate, tune, budget, lossy}));
    column->addWidget(
        makeParagraph("note", "An ablation switches the selected variant's optimizations on and off one at a time, to "
                              "show what each is worth. Find the fastest tries other combinations."));
    QObject::connect(ablate, &QPushButton::clicked, bar, [&explorer] { explorer.study(Study::Ablate); });
    QObject::connect(tune, &QPushButton::clicked, bar, [=, &explorer] {
        explorer.study(Study::Tune,
                       {.seconds = static_cast<double>(budget->value()), .allowsLossy = lossy->isChecked()});
    });
    QObject::connect(&explorer, &Explorer::changed, bar, [=, &explorer] {
        bar->setHidden(explorer.comparison().imported());
        enableUnless(ablate, explorer.selectedRun().isPinned() ? "A pinned run cannot be run again." : "",
                     "What each optimization of the selected variant adds, and what is lost without it");
        enableUnless(tune, whyNoMoreVariants(explorer), "Search from the selected variant, and add the winner");
    });
    return bar;
}

} // namespace

QWidget* makeTopFinding(Explorer& explorer)
{
    return makeList(explorer, true);
}

QWidget* makeFindingList(Explorer& explorer)
{
    auto* all = new QWidget;
    auto* column = new QVBoxLayout(all);
    column->setContentsMargins({});
    column->addWidget(makeList(explorer, false));
    column->addWidget(makeStudyBar(explorer));
    return all;
}

} // namespace gnnscope
