#include "app/ui/command_search.h"

#include "app/ui/switch_list.h"
#include "app/ui/view_tabs.h"
#include "app/ui/widgets.h"
#include "app/views/cells.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <QDialog>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPointer>
#include <QTextDocumentFragment>

#include <format>

namespace gnnscope {
namespace {

struct Entry {
    std::string kind;
    std::string name;
    std::string explanation;
    std::function<void()> go; ///< null if the explanation ends with why it cannot be had now
};

void addCommands(const QWidget& window, std::vector<Entry>& entries)
{
    for (QMenu* menu : window.findChildren<QMenu*>()) {
        if (menu->title().isEmpty()) {
            continue;
        }
        // Some menus are filled only as they open.
        Q_EMIT menu->aboutToShow();
        for (QAction* action : menu->actions()) {
            if (action->isSeparator() || action->menu() != nullptr) {
                continue;
            }
            const QString tip = action->toolTip().startsWith(u'<')
                                    ? QTextDocumentFragment::fromHtml(action->toolTip()).toPlainText()
                                    : QString();
            const QString keys =
                action->shortcut().isEmpty()
                    ? QString()
                    : toQt("The shortcut is %1. ").arg(action->shortcut().toString(QKeySequence::NativeText));
            Entry& entry = entries.emplace_back(
                "Command", (menu->menuAction()->iconText() + toQt(" ▸ ") + action->iconText()).toStdString(),
                (keys + tip).toStdString());
            if (action->isEnabled()) {
                entry.go = [live = QPointer(action)] {
                    if (live) {
                        live->trigger();
                    }
                };
            }
        }
    }
}

void addViews(const QWidget& window, Explorer& explorer, std::vector<Entry>& entries)
{
    for (const std::string& tab : window.findChild<ViewTabs*>()->offered()) {
        std::vector<std::string> titles;
        for (const Placement& placement : allPlacements()) {
            if (const Chart chart =
                    placement.tab == tab ? placement.describe(explorer.comparison(), explorer.focus()) : Chart();
                !chart.title.empty() && chart.whyEmpty.empty()) {
                titles.push_back(chart.title);
            }
        }
        entries.emplace_back("View", tab, titles.empty() ? "" : "It shows: " + joined(titles, "; ") + ".",
                             [tab, &explorer] { explorer.pointAt(tab, explorer.focus()); });
    }
}

void addSwitches(Explorer& explorer, std::vector<Entry>& entries)
{
    const std::optional<Variant> variant = selectedVariant(explorer);
    for (const Optimization& each : allOptimizations()) {
        std::string_view whyNot = each.whyNotFor(explorer.kind());
        if (whyNot.empty()) {
            whyNot = variant ? each.whyNot(variant->backend()) : "A trace has no switches.";
        }
        Entry& entry = entries.emplace_back("Switch", std::format("{} ({})", each.label, each.name),
                                            std::string(each.explanation));
        if (whyNot.empty()) {
            entry.go = [name = std::string(each.name), &explorer] { Q_EMIT explorer.switchWanted(name); };
        } else {
            entry.explanation += std::format("\n\nThe selected variant cannot take it. {}", whyNot);
        }
    }
}

void addMetrics(Explorer& explorer, std::vector<Entry>& entries)
{
    const Run& run = explorer.selectedRun();
    for (const Metric* each : allMetrics()) {
        Entry& entry = entries.emplace_back("Metric", std::format("{} ({})", each->label, each->key),
                                            std::format("{} It is {}.\n\n", each->explanation, nameOf(each->source)));
        if (const Reading* reading = run.metrics.find(*each); reading != nullptr && reading->value) {
            entry.explanation += std::format("In {} it is {}.", titleOf(run), run.metrics.text(*each));
            entry.go = [label = labelIn(explorer.comparison(), *each), &explorer] {
                Q_EMIT explorer.metricWanted(label);
            };
        } else {
            entry.explanation +=
                reading != nullptr ? "It is unavailable. " + reading->reason : "The selected variant does not have it.";
        }
    }
}

class CommandSearch : public QDialog {
public:
    CommandSearch(QWidget* window, Explorer& explorer) : QDialog(window)
    {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(toQt("Search"));
        addViews(*window, explorer, m_entries);
        addSwitches(explorer, m_entries);
        addMetrics(explorer, m_entries);
        addCommands(*window, m_entries);

        m_words->setPlaceholderText(toQt("Search for a switch, a metric, a view or a command"));
        m_explanation->setMinimumHeight(look::scaled(130));
        m_explanation->setAlignment(Qt::AlignTop);
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_words);
        column->addWidget(m_list, 1);
        column->addWidget(m_explanation);
        resize(look::scaled(620), look::scaled(460));

        connect(m_words, &QLineEdit::textChanged, this, &CommandSearch::list);
        connect(m_words, &QLineEdit::returnPressed, this, &CommandSearch::go);
        connect(m_list, &QListWidget::itemActivated, this, &CommandSearch::go);
        connect(m_list, &QListWidget::currentRowChanged, this,
                [this](int row) { m_explanation->setText(toQt(row >= 0 ? m_listed.at(row)->explanation : "")); });
        list();
    }

protected:
    /// The arrow keys move through the list while the user types.
    void keyPressEvent(QKeyEvent* event) override
    {
        if (m_list->count() > 0 && (event->key() == Qt::Key_Down || event->key() == Qt::Key_Up)) {
            m_list->setCurrentRow(
                std::clamp(m_list->currentRow() + (event->key() == Qt::Key_Down ? 1 : -1), 0, m_list->count() - 1));
        } else {
            QDialog::keyPressEvent(event);
        }
    }

private:
    /// Those with the words in their name come first, and of those the ones that can be had.
    void list()
    {
        const std::string typed = lowercase(m_words->text().simplified().toStdString());
        const auto hasAll = [&](const std::string& text) {
            return std::ranges::all_of(split(typed, ' '), [lower = lowercase(text)](std::string_view word) {
                return lower.find(word) != std::string::npos;
            });
        };
        m_list->setCurrentRow(-1);
        m_list->clear();
        m_listed.clear();
        for (const Entry& entry : m_entries) {
            if (hasAll(std::format("{} {} {}", entry.kind, entry.name, entry.explanation))) {
                m_listed.push_back(&entry);
            }
        }
        std::ranges::stable_sort(m_listed, std::greater(), [&](const Entry* entry) {
            return std::pair(hasAll(entry->name), entry->go != nullptr);
        });
        for (const Entry* entry : m_listed) {
            (new QListWidgetItem(toQt(entry->kind + ":  " + entry->name), m_list))
                ->setForeground(look::of(entry->go ? Tone::Plain : Tone::Quiet));
        }
        m_explanation->setText(toQt("Nothing has all of those words."));
        m_list->setCurrentRow(0);
    }

    void go()
    {
        if (const int row = m_list->currentRow(); row >= 0 && m_listed[row]->go) {
            // After this dialog has gone, since the entry may open one of its own or take the focus.
            QMetaObject::invokeMethod(parent(), m_listed[row]->go, Qt::QueuedConnection);
            accept();
        }
    }

    std::vector<Entry> m_entries;
    std::vector<const Entry*> m_listed;
    QLineEdit* m_words = named<QLineEdit>("searchWords", "Search");
    QListWidget* m_list = named<QListWidget>("searchResults", "Results");
    QLabel* m_explanation = makeParagraph("explanation");
};

} // namespace

void showCommandSearch(QWidget* window, Explorer& explorer)
{
    (new CommandSearch(window, explorer))->open();
}

} // namespace gnnscope
