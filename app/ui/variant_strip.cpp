#include "app/ui/variant_strip.h"

#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QPainter>
#include <QPainterPath>
#include <QScrollBar>

#include <format>

namespace gnnscope {

constexpr int cardHeight = 84;

class VariantCard : public QAbstractButton {
public:
    VariantCard()
    {
        setObjectName(toQt("variantCard"));
        setCheckable(true);
        setMinimumWidth(195);
        setFixedHeight(cardHeight);
        setFocusPolicy(Qt::TabFocus);
    }

    void describe(const Comparison& comparison, const Run& run, bool running)
    {
        const Cell check = checkCell(run);
        const bool waiting = check.text.empty();
        m_colour = colourOf(run.slot);
        m_title = titleOf(run);
        m_time = waiting ? "" : run.metrics.text(metric::medianTime);
        m_verdict = check.tone == Tone::Bad ? Cell{run.check ? "wrong output" : check.text, Tone::Bad}
                                            : speedupCell(comparison, run);
        if (waiting) {
            m_verdict = {running ? "preparing…" : "not run", Tone::Quiet};
        }
        std::vector<std::string> details{&run == comparison.runs.data() ? "" : intervalText(run),
                                         run.metrics.text(metric::peakMemory),
                                         run.succeeded() && !run.imported ? "✓ output" : ""};
        std::erase(details, "");
        m_details = joined(details, " · ");
        setAccessibleName(toQt(joined({m_title, m_time, m_verdict.text, m_details}, ", ")));
        setToolTip(plainTip(std::format("{}. Time, the speed-up's 95% interval and peak memory, all measured. {} {}",
                                        m_title, m_verdict.tip, check.tip)));
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        constexpr int margin = 12;
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        QPainterPath outline;
        outline.addRoundedRect(QRectF(rect()).adjusted(1, 1, -1, -1), 7, 7);
        painter.fillPath(outline, look::ground());
        painter.strokePath(outline, QPen(isChecked() || hasFocus() ? QColor(m_colour) : QColor(look::theme().border),
                                         isChecked() ? 2 : 1));
        painter.setClipPath(outline);
        painter.fillRect(0, 0, width(), 5, QColor(m_colour));

        const auto write = [&](int left, int baseline, const std::string& text, const QFont& font, Tone tone) {
            painter.setFont(font);
            painter.setPen(look::of(tone));
            painter.drawText(left, baseline,
                             painter.fontMetrics().elidedText(toQt(text), Qt::ElideRight, width() - left - 6));
            return left + painter.fontMetrics().horizontalAdvance(toQt(text)) + (text.empty() ? 0 : 8);
        };
        write(margin, 26, m_title, look::font(), Tone::Plain);
        write(write(margin, 51, m_time, look::font(20, true), Tone::Plain), 51, m_verdict.text, look::font(),
              m_verdict.tone);
        write(margin, 71, m_details, look::font(12), Tone::Quiet);
    }

private:
    Colour m_colour = 0;
    std::string m_title;
    std::string m_time;
    Cell m_verdict;
    std::string m_details;
};

VariantStrip::VariantStrip(Explorer& explorer) : m_explorer(explorer), m_add(makeButton("addVariant", "+ Variant"))
{
    setWidget(new QWidget);
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedHeight(cardHeight);
    m_row = new QHBoxLayout(widget());
    m_row->setContentsMargins({});
    m_row->addWidget(m_add);
    m_add->setFixedHeight(cardHeight - 2);
    connect(
        horizontalScrollBar(), &QScrollBar::rangeChanged, this,
        [this](int, int hidden) {
            setFixedHeight(cardHeight + (hidden > 0 ? horizontalScrollBar()->sizeHint().height() : 0));
            ensureWidgetVisible(m_cards[m_explorer.focus().run]);
        },
        Qt::QueuedConnection);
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
        m_row->insertWidget(static_cast<int>(index), m_cards.emplace_back(new VariantCard), 1);
        connect(m_cards.back(), &QAbstractButton::clicked, this, [this, index] { m_explorer.selectRun(index); });
    }
    for (std::size_t index = 0; index < m_cards.size(); ++index) {
        m_cards[index]->describe(comparison, comparison.runs[index], m_explorer.running());
        m_cards[index]->setChecked(index == m_explorer.focus().run);
    }
    enableUnless(m_add, whyNoMoreVariants(m_explorer), "Add the engine with its tuned defaults");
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
