#include "app/ui/variant_strip.h"

#include "app/findings/subject.h"
#include "app/ui/widgets.h"
#include "app/views/cells.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QGridLayout>
#include <QPainter>
#include <QPainterPath>

#include <format>

namespace gnnscope {

constexpr int roomyCardWidth = 195;
constexpr int leastCardWidth = 140;

class VariantCard : public QAbstractButton {
public:
    VariantCard()
    {
        setObjectName(toQt("variantCard"));
        setCheckable(true);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        setFocusPolicy(Qt::TabFocus);
    }

    /// A compact one has no third line.
    void setCompact(bool compact)
    {
        m_compact = compact;
        setFixedHeight(look::scaled(compact ? 46 : 76));
    }

    void describe(const Comparison& comparison, const Run& run, bool running)
    {
        const Cell check = checkCell(run);
        const bool waiting = check.text.empty();
        m_colour = colourOf(run.slot);
        const std::string title = titleOf(run);
        const std::string letter = letterOf(run.slot) + " · ";
        m_title = title.starts_with(letter) ? title : letter + title;
        const std::optional<Variant> variant = variantOf(run);
        m_backend = variant ? variant->backend().label : "";
        m_time = waiting ? "" : run.metrics.text(metric::medianTime);
        m_verdict = check.tone == Tone::Bad ? Cell{run.check ? "wrong output" : check.text, Tone::Bad}
                                            : speedupCell(comparison, run);
        if (run.imported) {
            m_verdict.text = "for one step";
        }
        if (waiting) {
            m_verdict = {running ? "preparing…" : "not run", Tone::Quiet};
        }
        const std::string interval = &run == comparison.runs.data() ? "" : intervalText(run);
        const std::string peak =
            run.metrics.value(metric::peakMemory) ? run.metrics.text(metric::peakMemory) + " peak" : "";
        m_otherModel = run.otherModel && !run.isPinned();
        std::vector<std::string> details{m_otherModel ? "another model" : "", run.isPinned() ? "pinned" : "",
                                         run.succeeded() && !run.imported ? "✓ correct" : "", peak,
                                         interval.empty() ? "" : "95% CI " + interval};
        std::erase(details, "");
        m_details = joined(details, " · ");
        setAccessibleName(toQt(joined({m_title, m_time, m_verdict.text, m_details}, ", ")));
        setToolTip(plainTip(
            std::format("{}. {}. All of it is measured. {} {}", m_title, m_details, m_verdict.tip, check.tip)));
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        constexpr int margin = 10;
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.scale(look::textScale(), look::textScale());
        const QRectF area({}, QSizeF(size()) / look::textScale());
        QPainterPath outline;
        outline.addRoundedRect(area.adjusted(1, 1, -1, -1), 7, 7);
        painter.fillPath(outline, look::ground());
        painter.strokePath(outline, QPen(isChecked() || hasFocus() ? QColor(m_colour) : QColor(look::theme().border),
                                         isChecked() ? 2 : 1));
        painter.setClipPath(outline);
        painter.fillRect(QRectF(0, 0, area.width(), 5), QColor(m_colour));

        const auto write = [&](int left, int baseline, const std::string& text, const QFont& font, Tone tone) {
            painter.setFont(font);
            painter.setPen(look::of(tone));
            painter.drawText(left, baseline, look::elided(text, painter.fontMetrics(), area.width() - left - 4));
            return left + painter.fontMetrics().horizontalAdvance(toQt(text)) + (text.empty() ? 0 : 7);
        };
        if (m_compact) {
            write(margin, 20, m_otherModel ? "Other model: " + m_title : m_title, look::font(12), Tone::Plain);
            write(write(margin, 38, m_time, look::font(14, true), Tone::Plain), 38, m_verdict.text, look::font(12),
                  m_verdict.tone);
            return;
        }
        const int after = write(margin, 23, m_title, look::font(), Tone::Plain);
        if (after + QFontMetrics(look::font(11)).horizontalAdvance(toQt(m_backend)) < area.width() - margin) {
            write(after, 23, m_backend, look::font(11), Tone::Quiet);
        }
        write(write(margin, 47, m_time, look::font(20, true), Tone::Plain), 47, m_verdict.text, look::font(),
              m_verdict.tone);
        write(margin, 66, m_details, look::font(11), Tone::Quiet);
    }

private:
    Colour m_colour = 0;
    std::string m_title;
    std::string m_backend; ///< in words
    std::string m_time;
    Cell m_verdict;
    std::string m_details;
    bool m_otherModel = false;
    bool m_compact = false;
};

VariantStrip::VariantStrip(Explorer& explorer) : m_explorer(explorer), m_add(makeButton("addVariant", "+ Variant"))
{
    m_grid = new QGridLayout(this);
    m_grid->setContentsMargins({});
    m_grid->setSpacing(6);
    m_add->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Ignored);
    connect(m_add, &QPushButton::clicked, this, [this] { m_explorer.addVariant("cpu"); });
    connect(&explorer, &Explorer::changed, this, &VariantStrip::refresh);
    refresh();
}

void VariantStrip::refresh()
{
    const Comparison& comparison = m_explorer.comparison();
    for (; m_cards.size() > comparison.runs.size(); m_cards.pop_back()) {
        delete m_cards.back();
    }
    while (m_cards.size() < comparison.runs.size()) {
        const std::size_t index = m_cards.size();
        m_cards.push_back(new VariantCard);
        connect(m_cards.back(), &QAbstractButton::clicked, this, [this, index] { m_explorer.selectRun(index); });
    }
    for (std::size_t index = 0; index < m_cards.size(); ++index) {
        m_cards[index]->describe(comparison, comparison.runs[index], m_explorer.running());
        m_cards[index]->setChecked(index == m_explorer.focus().run);
    }
    enableUnless(m_add, whyNoMoreVariants(m_explorer), "Add the engine with its tuned defaults");
    m_add->setHidden(comparison.imported() || m_cards.size() >= distinctColours);
    arrange();
}

void VariantStrip::resizeEvent(QResizeEvent* /*event*/)
{
    arrange();
}

void VariantStrip::arrange()
{
    const int count = static_cast<int>(m_cards.size());
    const int room = width() - (m_add->isHidden() ? 0 : m_add->sizeHint().width());
    const int fitting = std::max(2, room / look::scaled(leastCardWidth));
    const int rows = (count + fitting - 1) / fitting;
    const int columns = (count + rows - 1) / rows;
    for (int column = 0; column < m_grid->columnCount(); ++column) {
        m_grid->setColumnStretch(column, 0);
    }
    for (int index = 0; index < count; ++index) {
        m_cards[index]->setCompact(rows > 1 || room / count < look::scaled(roomyCardWidth));
        m_grid->removeWidget(m_cards[index]);
        m_grid->addWidget(m_cards[index], index / columns, index % columns);
        m_grid->setColumnStretch(index % columns, 1);
    }
    m_grid->removeWidget(m_add);
    m_grid->addWidget(m_add, 0, columns, rows, 1);
}

std::string whyNoMoreVariants(const Explorer& explorer)
{
    if (explorer.comparison().imported()) {
        return "Traces cannot be run.";
    }
    return explorer.canAddVariant()
               ? ""
               : std::format("The window shows {} variants at most. Remove one first.", distinctColours);
}

} // namespace gnnscope
