#include "app/ui/figure_dialog.h"

#include "app/printing/report_file.h"
#include "app/report/privacy.h"
#include "app/report/text_formats.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/page_preview.h"
#include "app/ui/preferences.h"
#include "app/ui/widgets.h"
#include "support/files.h"

#include <QCheckBox>
#include <QDialog>
#include <QDoubleSpinBox>
#include <QFontComboBox>
#include <QFormLayout>

namespace gnnscope {
namespace {

class FigureDialog : public QDialog {
public:
    FigureDialog(QWidget* parent, Explorer& explorer, Chart chart)
        : QDialog(parent), m_explorer(explorer), m_chart(std::move(chart))
    {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(toQt("Save a figure"));
        // The figures of one paper share their style, so the last one's is remembered.
        const FigureStyle last =
            decodeChoice(preferences().value("figure", toQt("{}")).toString().toStdString()).figure;
        setUp(m_width, last.widthInches, {FigureStyle::leastInches, FigureStyle::mostInches}, " in", "");
        setUp(m_height, last.heightInches, {0, FigureStyle::mostInches}, " in", "As needed");
        setUp(m_points, last.fontPoints, {0, FigureStyle::mostPoints}, " pt", "Usual");
        m_font->setCurrentFont(last.font.empty() ? look::font() : QFont(toQt(last.font)));
        m_title->setChecked(last.showsTitle);
        m_note->setChecked(last.showsNote);
        for (QCheckBox* box : {m_title, m_note, m_data}) {
            box->setText(box->accessibleName());
        }
        m_font->setEditable(false);
        m_save->setDefault(true);
        QPushButton* close = makeButton("close", "Close");

        auto* form = new QFormLayout;
        for (QWidget* field : std::initializer_list<QWidget*>{m_width, m_height, m_font, m_points}) {
            form->addRow(field->accessibleName(), field);
        }
        for (QWidget* widget :
             std::initializer_list<QWidget*>{m_title, m_note, m_data, m_status, barOf({m_save, close})}) {
            form->addRow(widget);
        }
        auto* row = new QHBoxLayout(this);
        row->addLayout(form);
        row->addWidget(scrolling(m_preview), 1);
        resize(900, 520);

        connect(m_font, &QFontComboBox::currentFontChanged, this, &FigureDialog::refresh);
        connect(m_title, &QCheckBox::toggled, this, &FigureDialog::refresh);
        connect(m_note, &QCheckBox::toggled, this, &FigureDialog::refresh);
        connect(close, &QPushButton::clicked, this, &QDialog::reject);
        connect(m_save, &QPushButton::clicked, this, [this] {
            askWhereToSave(this, "Save the figure", "pdf svg png csv tex md",
                           [this](const std::string& file) { save(file); });
        });
        refresh();
    }

private:
    void setUp(QDoubleSpinBox* box, double value, Interval range, std::string_view unit, std::string_view forZero) const
    {
        box->setRange(range.low, range.high);
        box->setSingleStep(0.5);
        box->setSuffix(toQt(unit));
        box->setSpecialValueText(toQt(forZero));
        box->setValue(value);
        connect(box, &QDoubleSpinBox::valueChanged, this, &FigureDialog::refresh);
    }

    Document document() const
    {
        const double points = m_points->value() > 0 ? std::max(m_points->value(), FigureStyle::leastPoints) : 0;
        Document alone{m_chart.title,
                       {m_chart},
                       {m_width->value(), m_height->value(), m_font->currentText().toStdString(), points,
                        m_title->isChecked(), m_note->isChecked()}};
        hideHomeFolders(alone);
        return alone;
    }

    void refresh()
    try {
        m_preview->setPages(layOut(document()));
        m_status->setText(toQt("PDF and SVG keep its text and lines sharp at any size."));
        enableUnless(m_save, "");
    } catch (const std::exception& error) {
        m_status->setText(toQt(error.what()));
        enableUnless(m_save, error.what());
    }

    void save(const std::filesystem::path& file)
    try {
        const Document figure = document();
        writeFileWhole(file, reportBytes(figure, formatOf(file, {.chart = m_chart.title})));
        std::string written = file.filename();
        if (m_data->isChecked()) {
            // The user has not been asked about this name, so it must not be one that other data may have.
            const std::filesystem::path numbers = file.string() + ".csv";
            writeFileWhole(numbers, dataCsvOf(figure.loneChart()->table));
            written += " and " + numbers.filename().string();
        }
        preferences().setValue("figure", toQt(encode(ReportChoice{.figure = figure.figure})));
        m_explorer.announce("Wrote " + written);
        accept();
    } catch (const std::exception& error) {
        m_status->setText(toQt(error.what()));
    }

    Explorer& m_explorer;
    Chart m_chart;
    QDoubleSpinBox* m_width = named<QDoubleSpinBox>("figureWidth", "Width");
    QDoubleSpinBox* m_height = named<QDoubleSpinBox>("figureHeight", "Height");
    QFontComboBox* m_font = named<QFontComboBox>("figureFont", "Font");
    QDoubleSpinBox* m_points = named<QDoubleSpinBox>("figurePoints", "Font size");
    QCheckBox* m_title = named<QCheckBox>("figureTitle", "With its title");
    QCheckBox* m_note = named<QCheckBox>("figureNote", "With its note");
    QCheckBox* m_data = named<QCheckBox>("figureData", "Also save its data as CSV");
    QLabel* m_status = makeParagraph("note");
    QPushButton* m_save = makeButton("saveFigure", "&Save…");
    PagePreview* m_preview = new PagePreview(1.5);
};

} // namespace

void showFigureDialog(QWidget* parent, Explorer& explorer, const Chart& chart)
{
    (new FigureDialog(parent, explorer, chart))->open();
}

} // namespace gnnscope
