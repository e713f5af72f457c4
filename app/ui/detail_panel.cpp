#include "app/ui/detail_panel.h"

#include "app/charts/look.h"
#include "app/views/labels.h"

#include <QScrollBar>

#include <format>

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

std::string readingsHtml(const Readings& readings)
{
    std::string html = "<table width='100%' cellspacing='0' cellpadding='2'>";
    for (const Source source : {Source::Measured, Source::Counted, Source::Simulated, Source::Estimated}) {
        std::string rows;
        for (const Metric* shown : allMetrics()) {
            if (const Cell cell = metricCell(readings, *shown); shown->source == source && !cell.text.empty()) {
                rows += std::format("<tr><td><span title=\"{}\">{}</span></td><td align='right' style='color: "
                                    "{}'><span title=\"{}\">{}</span></td></tr>",
                                    escaped(shown->explanation), shown->label, look::of(cell.tone).name().toStdString(),
                                    escaped(cell.tip), cell.text);
            }
        }
        if (!rows.empty()) {
            html += std::format("<tr><td colspan='2' style='padding-top: 6px; font-size: 11px; text-transform: "
                                "uppercase; color: #{:06x}'>{}</td></tr>{}",
                                look::theme().quiet, nameOf(source), rows);
        }
    }
    return html + "</table>";
}

std::string detailHtml(const Comparison& comparison, const Focus& focus)
{
    const Run& run = comparison.runs[focus.run];
    std::string html;
    if (const OperatorRecord* op = findOperator(run, focus.operatorName)) {
        html += heading(std::format("{} in {}", op->name, letterOf(run.slot)));
        html += op->fusedInto.empty() ? readingsHtml(op->metrics) : quietly("Fused into " + op->fusedInto + ".");
    }
    html += heading("All of " + letterOf(run.slot) + (run.instructionSet.empty() ? "" : ", on " + run.instructionSet)) +
            readingsHtml(run.metrics);
    if (run.succeeded()) {
        html += heading("Check") + quietly(checkCell(run).tip);
    }
    const std::vector<std::string> notes = notesOf(comparison);
    html += notes.empty() ? "" : heading("Notes");
    for (const std::string& note : notes) {
        html += quietly(note);
    }
    return html;
}

} // namespace

DetailPanel::DetailPanel(Explorer& explorer)
{
    setObjectName(toQt("details"));
    setAccessibleName(toQt("Details of the selected variant"));
    document()->setDocumentMargin(14);
    connect(&explorer, &Explorer::changed, this, [this, &explorer] {
        const int scrolled = verticalScrollBar()->value();
        setHtml(toQt(detailHtml(explorer.comparison(), explorer.focus())));
        verticalScrollBar()->setValue(scrolled);
    });
}

} // namespace gnnscope
