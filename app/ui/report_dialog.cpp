#include "app/ui/report_dialog.h"

#include "app/printing/pages.h"
#include "app/printing/report_file.h"
#include "app/report/compose.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/page_preview.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/quantities.h"

#include <QCheckBox>
#include <QDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QScreen>
#include <QTimer>

#include <format>

namespace gnnscope {
namespace {

class ReportDialog : public QDialog {
public:
    ReportDialog(QWidget* parent, Explorer& explorer, const ReportChoice& start) : QDialog(parent), m_explorer(explorer)
    {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(toQt("Export a report"));
        explorer.attempt([&] { offerParts(start); });
        for (const std::string& name : sectionNames()) {
            addItem(m_sections, name, true);
        }
        m_title->setPlaceholderText(toQt("Title (optional)"));
        m_notes->setPlaceholderText(toQt("Your notes (optional)"));
        m_notes->setTabChangesFocus(true);
        m_notes->setMaximumHeight(80);
        m_status->setWordWrap(true);
        m_save->setDefault(true);
        QPushButton* close = makeButton("close", "Close");

        auto* form = new QWidget;
        form->setFixedWidth(340);
        auto* column = new QVBoxLayout(form);
        column->setContentsMargins({});
        for (QWidget* widget : std::initializer_list<QWidget*>{m_title, m_notes, makeLabel("section", "Include"),
                                                               m_parts, makeLabel("section", "Sections"), m_sections,
                                                               m_paths, m_status, barOf({m_save, close})}) {
            column->addWidget(widget);
        }
        QScrollArea* area = scrolling(m_preview);
        area->setAccessibleName(toQt("Preview"));
        auto* row = new QHBoxLayout(this);
        row->addWidget(form);
        row->addWidget(area, 1);
        resize(QSize(1030, 800).boundedTo(screen()->availableSize() - QSize(20, 60)));

        auto* pause = new QTimer(this);
        pause->setSingleShot(true);
        pause->setInterval(250);
        const auto soon = [pause] { pause->start(); };
        connect(pause, &QTimer::timeout, this, &ReportDialog::refresh);
        connect(m_title, &QLineEdit::textChanged, this, soon);
        connect(m_notes, &QPlainTextEdit::textChanged, this, soon);
        connect(m_parts, &QListWidget::itemChanged, this, soon);
        connect(m_sections, &QListWidget::itemChanged, this, soon);
        connect(m_paths, &QCheckBox::toggled, this, soon);
        connect(close, &QPushButton::clicked, this, &QDialog::reject);
        connect(m_save, &QPushButton::clicked, this, [this] {
            askWhereToSave(this, "Save the report", "pdf html md csv tex",
                           [this](const std::string& file) { save(file); });
        });
        refresh();
    }

private:
    static void addItem(QListWidget* list, const std::string& text, bool checked)
    {
        (new QListWidgetItem(toQt(text), list))->setCheckState(checked ? Qt::Checked : Qt::Unchecked);
    }

    void offer(const std::string& text, bool checked, std::function<void(ReportChoice&)> choose)
    {
        addItem(m_parts, text, checked);
        m_choosers.push_back(std::move(choose));
    }

    void offerParts(const ReportChoice& start)
    {
        // It may be in no workspace, if storing it failed.
        if (m_explorer.complete()) {
            m_shown = m_explorer.comparison();
            offer("On screen: " + titleOf(*m_shown), !start.lessons && start.sweeps.empty(), [](ReportChoice&) {});
        }
        const Workspace* workspace = m_explorer.workspace();
        if (workspace == nullptr) {
            return;
        }
        offer("Lab report: predictions, answers and notes", start.lessons,
              [](ReportChoice& choice) { choice.lessons = true; });
        offer("The same experiment across machines", false, [](ReportChoice& choice) { choice.machines = true; });
        for (const SweepPoint& sweep : workspace->sweeps()) {
            offer("Sweep: " + sweep.title, std::ranges::count(start.sweeps, sweep.sweep) > 0,
                  [sweep](ReportChoice& choice) { choice.sweeps.push_back(sweep.sweep); });
        }
        for (const Comparison& each : workspace->search("", 200)) {
            if (!m_shown || m_shown->uuid != each.uuid) {
                offer(std::format("{}: {}", each.id, titleOf(each)), false, [id = each.id](ReportChoice& choice) {
                    choice.comparisons.insert(choice.comparisons.begin(), id);
                });
            }
        }
    }

    Document document() const
    {
        ReportChoice choice{.title = m_title->text().trimmed().toStdString(),
                            .notes = m_notes->toPlainText().toStdString(),
                            .showsPaths = m_paths->isChecked()};
        const auto checked = [](const QListWidget* list, int row) {
            return list->item(row)->checkState() == Qt::Checked;
        };
        for (int row = 0; row < m_parts->count(); ++row) {
            if (checked(m_parts, row)) {
                m_choosers[row](choice);
            }
        }
        for (int row = 0; row < m_sections->count(); ++row) {
            if (checked(m_sections, row)) {
                choice.sections.push_back(m_sections->item(row)->text().toStdString());
            }
        }
        ReportContents contents =
            m_explorer.workspace() != nullptr ? contentsOf(*m_explorer.workspace(), choice) : ReportContents();
        if (m_shown && checked(m_parts, 0)) {
            contents.comparisons.push_back(*m_shown);
        }
        Document composed = compose(contents, choice);
        if (composed.blocks.empty() || choice.sections.empty()) {
            throw InputError("Tick something to include, and at least one section.");
        }
        return composed;
    }

    void refresh()
    {
        try {
            Pages pages = layOut(document());
            m_status->setText(toQt(formatCount(std::ssize(pages.strokes), "page") +
                                   " as a PDF. It can also be saved as HTML, Markdown, CSV or LaTeX."));
            m_preview->setPages(std::move(pages));
            enableUnless(m_save, "");
        } catch (const std::exception& error) {
            m_status->setText(toQt(error.what()));
            m_preview->setPages({});
            enableUnless(m_save, error.what());
        }
    }

    void save(const std::string& file)
    {
        try {
            writeFileWhole(file, reportBytes(document(), formatOf(file, {})));
            m_explorer.announce("Wrote " + std::filesystem::path(file).filename().string());
            accept();
        } catch (const std::exception& error) {
            m_status->setText(toQt(error.what()));
        }
    }

    Explorer& m_explorer;
    std::optional<Comparison> m_shown;
    std::vector<std::function<void(ReportChoice&)>> m_choosers; ///< one for each of the parts
    QLineEdit* m_title = named<QLineEdit>("reportTitle", "Title");
    QPlainTextEdit* m_notes = named<QPlainTextEdit>("reportNotes", "Notes");
    QListWidget* m_parts = named<QListWidget>("parts", "What to include");
    QListWidget* m_sections = named<QListWidget>("sections", "Sections");
    QCheckBox* m_paths = new QCheckBox(toQt("Show home folders and user names"));
    QLabel* m_status = makeLabel("note");
    QPushButton* m_save = makeButton("saveReport", "&Save…");
    PagePreview* m_preview = new PagePreview(0.8);
};

} // namespace

void showReportDialog(QWidget* parent, Explorer& explorer, const ReportChoice& start)
{
    (new ReportDialog(parent, explorer, start))->open();
}

std::string_view whyNoReport(const Explorer& explorer)
{
    return explorer.complete() ? "" : "A report needs a finished comparison.";
}

} // namespace gnnscope
