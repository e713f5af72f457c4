#include "app/ui/history_dialog.h"

#include "app/ui/dialogs.h"
#include "app/ui/table_view.h"
#include "app/ui/widgets.h"
#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <QDateTime>
#include <QDialog>
#include <QLineEdit>
#include <QMenu>

#include <format>

namespace gnnscope {
namespace {

constexpr int mostShown = 200;

Table historyTable(const std::vector<Comparison>& comparisons)
{
    Table table{.columns = {{"No."},
                            {"When", false},
                            {"Name", false},
                            {"Workload", false},
                            {"Variants, and their measured times", false}}};
    for (const Comparison& comparison : comparisons) {
        std::vector<std::string> runs;
        runs.reserve(comparison.runs.size());
        for (const Run& run : comparison.runs) {
            const char* otherwise = run.check || !run.failure.empty() ? "failed" : "not run";
            runs.push_back(std::format("{} {}", variantNameOf(run),
                                       run.succeeded() ? run.metrics.text(metric::medianTime) : otherwise));
        }
        const QDateTime when = QDateTime::fromString(toQt(comparison.created), Qt::ISODate).toLocalTime();
        table.rows.push_back({{{std::to_string(comparison.id)},
                               {when.toString(u"yyyy-MM-dd HH:mm").toStdString()},
                               {titleOf(comparison) + (comparison.origin.empty() ? "" : ", from " + comparison.origin) +
                                    (comparison.cutShort ? " (cut short)" : ""),
                                Tone::Plain, comparison.workload.graph.name},
                               {workloadText(comparison)},
                               {joined(runs, " · ")}}});
    }
    return table;
}

class History : public QWidget {
public:
    explicit History(Explorer& explorer) : m_explorer(explorer)
    {
        m_search->setPlaceholderText(toQt("Search by name, graph, model or variant"));
        m_table->setAccessibleName(toQt("Comparisons"));
        m_table->setMinimumSize(940, 380);
        auto* row = new QHBoxLayout;
        row->addWidget(m_search, 1);
        for (QPushButton* button : {m_pin, m_rename, m_delete}) {
            button->setAutoDefault(false);
            row->addWidget(button);
        }
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins({});
        column->addLayout(row);
        column->addWidget(m_table);
        column->addWidget(m_note);
        connect(m_search, &QLineEdit::textChanged, this, &History::refresh);
        connect(m_pin, &QPushButton::clicked, this, &History::offerPins);
        connect(m_rename, &QPushButton::clicked, this, &History::askToRename);
        connect(m_delete, &QPushButton::clicked, this, &History::askToDelete);
        refresh();
    }

    TableView* table() const { return m_table; }
    const Comparison* selected() const
    {
        return m_table->currentRow() >= 0 ? &m_shown.at(m_table->currentRow()) : nullptr;
    }

private:
    void refresh()
    {
        m_explorer.attempt(
            [&] { m_shown = m_explorer.workspace()->search(m_search->text().toStdString(), mostShown); });
        m_table->setTable(historyTable(m_shown));
        m_table->selectRow(0);
        const std::string_view none =
            m_search->text().isEmpty() ? "No comparison has finished yet." : "Nothing holds all of those words.";
        const std::string_view full = std::ssize(m_explorer.comparison().runs) >= distinctColours
                                          ? "The window has no room for another run."
                                          : "";
        enableUnless(m_pin, m_shown.empty() ? none : full,
                     "Set one of its runs beside the comparison on screen, unpaired");
        enableUnless(m_rename, m_shown.empty() ? none : "");
        enableUnless(m_delete, m_shown.empty() ? none : "");
        m_note->setText(m_shown.empty()
                            ? toQt(none)
                            : toQt(std::format("Open a comparison as it was measured. Nothing runs again.{}",
                                               m_shown.size() < mostShown ? "" : " Search to find older ones.")));
    }

    void offerPins()
    {
        const Comparison* comparison = selected();
        if (comparison == nullptr) {
            return;
        }
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        for (std::size_t index = 0; index < comparison->runs.size(); ++index) {
            menu->addAction(toQt(titleOf(comparison->runs[index])).replace(u'&', toQt("&&")), this,
                            [this, index, id = comparison->id] {
                                m_explorer.attempt(
                                    [&] { m_explorer.pin(Pin(m_explorer.workspace()->load(id), index)); });
                                window()->close();
                            });
        }
        menu->popup(m_pin->mapToGlobal(m_pin->rect().bottomLeft()));
    }

    void askToRename()
    {
        if (const Comparison* comparison = selected()) {
            askForText(this, "Rename", "Name", titleOf(*comparison),
                       [this, id = comparison->id](const std::string& title) {
                           m_explorer.rename(id, title);
                           refresh();
                       });
        }
    }

    void askToDelete()
    {
        if (const Comparison* comparison = selected()) {
            auto* content = new QVBoxLayout;
            content->addWidget(makeLabel("", std::format("Delete comparison {}, {}? This cannot be undone.",
                                                         comparison->id, inQuotes(titleOf(*comparison)))));
            openDialog(this, "Delete", content, [this, id = comparison->id] {
                m_explorer.remove(id);
                refresh();
            });
        }
    }

    Explorer& m_explorer;
    std::vector<Comparison> m_shown;
    QLineEdit* m_search = named<QLineEdit>("search", "Search");
    QPushButton* m_pin = makeButton("pin", "&Pin a run  ▾");
    QPushButton* m_rename = makeButton("rename", "&Rename…");
    QPushButton* m_delete = makeButton("delete", "&Delete…");
    TableView* m_table = new TableView;
    QLabel* m_note = makeLabel("note");
};

} // namespace

void showHistory(QWidget* parent, Explorer& explorer)
{
    if (explorer.workspace() == nullptr) {
        return;
    }
    auto* history = new History(explorer);
    auto* content = new QVBoxLayout;
    content->addWidget(history);
    const QDialog* dialog = openDialog(parent, "History", content, [history, &explorer] {
        if (const Comparison* chosen = history->selected()) {
            explorer.reopen(chosen->id);
        }
    });
    QObject::connect(history->table(), &QTableWidget::cellDoubleClicked, dialog, &QDialog::accept);
    history->table()->setFocus();
}

} // namespace gnnscope
