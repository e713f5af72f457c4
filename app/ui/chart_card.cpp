#include "app/ui/chart_card.h"

#include "app/ui/chart_canvas.h"
#include "app/ui/figure_dialog.h"
#include "app/ui/table_view.h"
#include "app/ui/widgets.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QStackedWidget>

namespace gnnscope {
namespace {

QWidget* makeZoomButtons(ChartCanvas* canvas)
{
    auto* buttons = new QWidget;
    auto* row = new QHBoxLayout(buttons);
    row->setContentsMargins({});
    const auto add = [&](std::string_view name, std::string_view text, std::string_view tip, const auto& action) {
        QPushButton* button = makeButton(name, text);
        button->setFlat(true);
        button->setToolTip(plainTip(tip));
        QObject::connect(button, &QPushButton::clicked, canvas, action);
        row->addWidget(button);
    };
    add("zoomIn", "Zoom in", "Or turn the wheel, or double-click. Drag to pan.", [canvas] { canvas->zoom(2, 0); });
    add("zoomOut", "Zoom out", "Or turn the wheel.", [canvas] { canvas->zoom(0.5, 0); });
    add("zoomAll", "Show all", "Or press 0.", [canvas] { canvas->showAll(); });
    return buttons;
}

/// With its title, source and note, so that it can stand alone on a slide.
QImage imageOf(const Chart& chart, QSize drawingSize, const PaintOptions& options)
{
    constexpr int sharpness = 2;
    constexpr QMargins margins(12, 36, 12, 44);
    const QRect drawing(QPoint(margins.left(), margins.top()), drawingSize.expandedTo({480, leastHeight(chart)}));
    QImage image(drawing.marginsAdded(margins).size() * sharpness, QImage::Format_RGB32);
    image.setDevicePixelRatio(sharpness);
    const look::OnPaper light;
    image.fill(look::ground());
    QPainter painter(&image);
    painter.setFont(look::font(14, true));
    painter.setPen(QColor(look::theme().ink));
    painter.drawText(margins.left(), 24, toQt(captionOf(chart)));
    paintChart(painter, drawing, chart, options);
    painter.setPen(QColor(look::theme().quiet));
    painter.drawText(QRect(drawing.left(), drawing.bottom() + 6, drawing.width(), margins.bottom()), Qt::TextWordWrap,
                     toQt(chart.note));
    return image;
}

} // namespace

ChartCard::ChartCard(Explorer& explorer, Describe describe)
    : ChartCard(explorer, [&explorer, describe] {
          Chart chart = describe(explorer.comparison(), explorer.focus());
          if (explorer.comparison().uuid.empty()) {
              chart.whyEmpty = explorer.running() ? "Running…" : "Nothing has been measured. Press Run.";
          }
          return chart;
      })
{
    m_describe = describe;
}

ChartCard::ChartCard(Explorer& explorer, std::function<Chart()> source)
    : m_explorer(explorer),
      m_chartSource(std::move(source)),
      m_title(makeParagraph("title")),
      m_source(makeLabel("badge")),
      m_note(makeParagraph("note")),
      m_tableButton(makeButton("showTable", "Table")),
      m_copyButton(makeButton("copy", "Copy")),
      m_saveButton(makeButton("saveChart", "Save")),
      m_header(new QHBoxLayout),
      m_actions(new QHBoxLayout),
      m_stack(new QStackedWidget),
      m_canvas(new ChartCanvas),
      m_table(new TableView)
{
    m_zoomButtons = makeZoomButtons(m_canvas);
    m_tableButton->setCheckable(true);
    m_tableButton->setFlat(true);
    m_copyButton->setFlat(true);
    m_saveButton->setFlat(true);
    // Rows of cards share the height equally, whatever a table would like.
    m_table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_stack->addWidget(m_canvas);
    m_stack->addWidget(m_table);

    m_actions->addWidget(m_source, 0, Qt::AlignVCenter);
    m_actions->addStretch();
    m_actions->addWidget(m_zoomButtons);
    m_actions->addWidget(m_tableButton);
    m_actions->addWidget(m_copyButton);
    m_actions->addWidget(m_saveButton);
    // The title takes what it needs first.
    m_header->addWidget(m_title, 100);
    m_header->addLayout(m_actions, 1);
    m_header->setSpacing(3);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 8, 10, 8);
    column->setSpacing(4);
    column->addLayout(m_header);
    column->addWidget(m_stack, 1);
    column->addWidget(m_note);

    connect(m_tableButton, &QPushButton::toggled, this, &ChartCard::refresh);
    connect(m_copyButton, &QPushButton::clicked, this, &ChartCard::copy);
    connect(m_saveButton, &QPushButton::clicked, this, &ChartCard::save);
    connect(m_canvas, &ChartCanvas::operatorPicked, &explorer, &Explorer::selectOperator);
    connect(m_table, &TableView::operatorPicked, &explorer, &Explorer::selectOperator);
}

void ChartCard::resizeEvent(QResizeEvent* event)
{
    QFrame::resizeEvent(event);
    arrangeHeader();
}

/// Beside the buttons of a narrow card, a title would have one word on each line.
void ChartCard::arrangeHeader()
{
    constexpr int leastLetters = 18;
    const int titleWidth = std::min(m_title->maximumWidth(), leastLetters * m_title->fontMetrics().averageCharWidth());
    const bool narrow =
        contentsRect().marginsRemoved(layout()->contentsMargins()).width() < titleWidth + m_actions->sizeHint().width();
    if (const auto direction = narrow ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight;
        direction != m_header->direction()) {
        m_header->setDirection(direction);
        layout()->activate();
    }
}

bool ChartCard::showsTable() const
{
    return m_chart.whyEmpty.empty() &&
           (m_tableButton->isChecked() || std::holds_alternative<std::monostate>(m_chart.drawing));
}

void ChartCard::refresh()
{
    m_chart = m_chartSource();
    m_table->setAccessibleName(toQt(m_chart.title));
    m_title->setText(toQt(m_chart.title));
    // It takes a whole line where there is room, and no more, so that the badge stays beside it.
    m_title->ensurePolished();
    m_title->setMaximumWidth(m_title->fontMetrics().horizontalAdvance(m_title->text()) + 4);
    m_source->setText(toQt(sourcesText(m_chart)));
    m_source->setVisible(!m_chart.sources.empty());
    m_note->setText(toQt(m_chart.note));
    m_note->setVisible(m_chart.whyEmpty.empty() && !m_chart.note.empty());
    m_tableButton->setVisible(!std::holds_alternative<std::monostate>(m_chart.drawing));
    enableUnless(m_tableButton, m_chart.whyEmpty, "The numbers behind the chart");
    enableUnless(m_copyButton, m_chart.whyEmpty, showsTable() ? "Copy the table" : "Copy as an image");
    enableUnless(m_saveButton, m_chart.whyEmpty, "As a figure for a paper, with its data");
    if (showsTable()) {
        m_table->setTable(m_chart.table, m_explorer.focus().operatorName);
        // A short table shows whole, and a long one scrolls by itself.
        constexpr std::size_t mostRows = 9;
        m_table->setMinimumHeight(
            look::scaled(45 + (25 * static_cast<int>(std::min(m_chart.table.rows.size(), mostRows)))));
        m_canvas->setMinimumHeight(0);
        m_stack->setCurrentWidget(m_table);
    } else {
        m_canvas->setChart(m_chart, m_explorer.focus().operatorName);
        m_table->setMinimumHeight(0);
        m_stack->setCurrentWidget(m_canvas);
    }
    m_zoomButtons->setVisible(m_canvas->zooms() && !showsTable());
    arrangeHeader();
}

void ChartCard::copy() const
{
    if (showsTable()) {
        QGuiApplication::clipboard()->setText(m_table->text());
    } else {
        QGuiApplication::clipboard()->setImage(
            imageOf(m_chart, m_canvas->size() / look::textScale(), m_canvas->options()));
    }
}

void ChartCard::save()
{
    showFigureDialog(window(), m_explorer, m_chart);
}

} // namespace gnnscope
