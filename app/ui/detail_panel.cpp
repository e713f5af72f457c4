#include "app/ui/detail_panel.h"

#include "app/charts/look.h"
#include "app/views/cells.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "profiling/search_metrics.h"
#include "profiling/stream_metrics.h"
#include "support/quantities.h"
#include "support/text.h"

#include <QScrollBar>

#include <format>
#include <set>

namespace gnnscope {
namespace {

std::string escaped(std::string_view text)
{
    return toQt(text).toHtmlEscaped().toStdString();
}

std::string heading(const std::string& text)
{
    return std::format("<p><b>{}</b></p>", escaped(text));
}

std::string quietly(const std::string& text)
{
    return std::format("<p style='color: #{:06x}'>{}</p>", look::theme().quiet, escaped(text));
}

bool isMain(const Metric* metric)
{
    static const std::set<const Metric*> main{
        &metric::medianTime,  &metric::prepareTime,    &metric::breakEven,     &metric::peakMemory,
        &metric::flops,       &metric::arithmeticRate, &metric::memoryTraffic, &metric::instructionsPerCycle,
        &metric::resultError, &metric::testAccuracy,   &metric::testError,     &metric::featureHitRate,
        &metric::eventRate,   &metric::repeatedPairs,  &metric::traversalRate, &metric::levels,
        &metric::tileFill,    &metric::kernelTime,     &metric::busyTime,      &metric::testMrr};
    return main.contains(metric);
}

std::string readingsHtml(const Comparison& comparison, const Readings& readings, bool all)
{
    std::string html = "<table width='100%' cellspacing='0' cellpadding='2'>";
    for (const Source source : {Source::Measured, Source::Counted, Source::Simulated, Source::Estimated}) {
        std::string rows;
        for (const Metric* shown : allMetrics()) {
            if (const Cell cell = metricCell(readings, *shown);
                shown->source == source && readings.value(*shown) && (all || isMain(shown))) {
                rows += std::format("<tr><td><span title=\"{}\">{}</span></td><td align='right' style='color: "
                                    "{}'><span title=\"{}\">{}</span></td></tr>",
                                    escaped(shown->explanation), escaped(labelIn(comparison, *shown)),
                                    look::of(cell.tone).name().toStdString(), escaped(cell.tip), cell.text);
            }
        }
        if (!rows.empty()) {
            html += std::format("<tr><td colspan='2' style='padding-top: 6px; font-size: small; text-transform: "
                                "uppercase; color: #{:06x}'>{}</td></tr>{}",
                                look::theme().quiet, nameOf(source), rows);
        }
    }
    return html + "</table>";
}

/// Folded, it gives the reason that most of them share, which names the remedy.
std::string unavailableHtml(const Run& run, bool all)
{
    std::map<std::string, int> counts;
    for (const Metric* each : allMetrics()) {
        if (const Reading* reading = run.metrics.find(*each); reading != nullptr && !reading->value) {
            ++counts[reading->reason];
        }
    }
    if (all || counts.empty()) {
        return counts.empty() ? "" : quietly("Unavailable: " + joined(whyUnavailable({&run, 1}, allMetrics()), " "));
    }
    const std::string reason =
        std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    std::vector<const Metric*> sharing;
    std::ranges::copy_if(allMetrics(), std::back_inserter(sharing), [&](const Metric* each) {
        return run.metrics.find(*each) != nullptr && run.metrics.find(*each)->reason == reason;
    });
    return quietly("Unavailable: " + joined(whyUnavailable({&run, 1}, sharing), " "));
}

std::string instructionsText(const Run& run)
{
    if (run.instructionSet.empty() || run.imported || run.onGpu) {
        return "";
    }
    return run.instructionSet == "scalar" ? "Its kernels use no SIMD instructions."
                                          : std::format("Its kernels use the SIMD instruction set {}.",
                                                        toQt(run.instructionSet).toUpper().toStdString());
}

std::string detailHtml(const Comparison& comparison, const Focus& focus, bool all)
{
    const Run& run = comparison.runs[focus.run];
    std::string html;
    if (const OperatorRecord* op = findOperator(run, focus.operatorName)) {
        html += heading(std::format("{} in {}", op->name, shortNameOf(run)));
        html += op->fusedInto.empty() ? readingsHtml(comparison, op->metrics, true)
                                      : quietly("It is fused into " + op->fusedInto + ".");
    }
    html += heading("Metrics of " + shortNameOf(run));
    html += readingsHtml(comparison, run.metrics, all);
    html += std::format("<p><a href='more' style='color: #{:06x}; text-decoration: none'>{}</a></p>",
                        look::theme().link, all ? "Show the main metrics only" : "Show all metrics");
    html += unavailableHtml(run, all);
    if (all && !instructionsText(run).empty()) {
        html += quietly(instructionsText(run));
    }
    if (run.succeeded() && !run.imported) {
        html += heading("Correctness check") + quietly(checkCell(run).tip);
    }
    const std::vector<std::string> notes = notesOf(comparison);
    html += notes.empty() ? "" : heading("Notes");
    for (const std::string& note : notes) {
        html += quietly(note);
    }
    return html;
}

} // namespace

DetailPanel::DetailPanel(Explorer& explorer) : m_explorer(explorer)
{
    setObjectName(toQt("details"));
    setAccessibleName(toQt("Details of the selected variant"));
    setOpenLinks(false);
    document()->setDocumentMargin(14);
    connect(this, &QTextBrowser::anchorClicked, this, [this] {
        m_showsAll = !m_showsAll;
        refresh();
    });
    connect(&explorer, &Explorer::changed, this, &DetailPanel::refresh);
}

void DetailPanel::refresh()
{
    const int scrolled = verticalScrollBar()->value();
    setHtml(toQt(detailHtml(m_explorer.comparison(), m_explorer.focus(), m_showsAll)));
    verticalScrollBar()->setValue(scrolled);
}

} // namespace gnnscope
