#include "app/ui/variant_panel.h"

#include "app/ui/script_dialog.h"
#include "app/ui/variant_strip.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "support/errors.h"
#include "support/text.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QEvent>
#include <QInputDialog>
#include <QStandardItemModel>

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {

VariantPanel::VariantPanel(Explorer& explorer)
    : m_explorer(explorer),
      m_heading(new QLabel),
      m_backend(new QComboBox),
      m_clone(makeButton("clone", "Clone")),
      m_remove(makeButton("remove", "Remove")),
      m_baseline(makeButton("makeBaseline", "As baseline")),
      m_script(makeScriptButton()),
      m_explanation(new QLabel)
{
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(14, 14, 14, 14);
    column->addWidget(m_heading);
    addButtons(column);

    m_backend->setObjectName(toQt("backend"));
    m_backend->setAccessibleName(toQt("Back end"));
    for (const Backend& backend : allBackends()) {
        m_backend->addItem(toQt(backend.label));
        m_backend->setItemData(m_backend->count() - 1, plainTip(backend.description), Qt::ToolTipRole);
    }
    connect(m_backend, &QComboBox::activated, this, [this](int index) {
        m_explorer.changeVariant(selected().value_or(Variant("cpu")).withBackend(allBackends()[index]).text());
    });
    auto* row = new QHBoxLayout;
    row->addWidget(makeLabel("", "Back end"), 1);
    row->addWidget(m_backend);
    column->addSpacing(6);
    column->addLayout(row);

    std::string_view section;
    for (const Optimization& optimization : allOptimizations()) {
        if (std::exchange(section, optimization.section) != optimization.section) {
            column->addWidget(m_sections[section] = makeLabel("section", section));
        }
        addControl(optimization, column);
    }
    m_explanation->setObjectName(toQt("explanation"));
    m_explanation->setWordWrap(true);
    m_explanation->setText(toQt("Tick a box, and the comparison runs again. Point at one to read what it does."));
    column->addSpacing(10);
    column->addWidget(m_explanation);
    column->addStretch();

    connect(&explorer, &Explorer::changed, this, [this] { refresh(); });
    refresh();
}

void VariantPanel::addButtons(QBoxLayout* column)
{
    auto* row = new QHBoxLayout;
    for (QPushButton* button : {m_clone, m_remove, m_baseline}) {
        row->addWidget(button);
    }
    column->addLayout(row);
    column->addWidget(m_script);
    connect(m_script, &QPushButton::clicked, this, [this] {
        showScript(window(), m_explorer.comparison(), m_explorer.comparison().runs[m_explorer.focus().run].variant);
    });
    connect(m_clone, &QPushButton::clicked, this,
            [this] { m_explorer.addVariant(m_explorer.comparison().runs[m_explorer.focus().run].variant); });
    connect(m_remove, &QPushButton::clicked, &m_explorer, &Explorer::removeVariant);
    connect(m_baseline, &QPushButton::clicked, &m_explorer, &Explorer::makeBaseline);
}

void VariantPanel::addControl(const Optimization& optimization, QBoxLayout* column)
{
    const Control control{.optimization = &optimization,
                          .all = new QWidget,
                          .check = new QCheckBox(toQt(optimization.label)),
                          .choice = optimization.choices.size() > 1 ? new QComboBox : nullptr,
                          .reason = makeLabel("reason")};
    column->addWidget(control.all);
    column = new QVBoxLayout(control.all);
    column->setContentsMargins({});
    control.check->setObjectName(toQt(optimization.name));
    control.check->installEventFilter(this);
    control.reason->setWordWrap(true);
    connect(control.check, &QCheckBox::clicked, this, [this, control] { apply(control); });
    auto* row = new QHBoxLayout;
    row->addWidget(control.check, 1);
    if (control.choice != nullptr) {
        control.choice->setObjectName(toQt(optimization.name));
        control.choice->setAccessibleName(toQt(optimization.label));
        for (const Optimization::Choice& choice : optimization.choices) {
            control.choice->addItem(toQt(choice.label), toQt(choice.value));
        }
        if (optimization.numbers.first <= optimization.numbers.second) {
            control.choice->addItem(toQt("Other…"));
        }
        connect(control.choice, &QComboBox::activated, this, [this, control] {
            if (control.choice->currentData().isValid()) {
                control.check->setChecked(true);
                apply(control);
            } else {
                askForNumber(*control.optimization);
            }
        });
        row->addWidget(control.choice);
    }
    column->addLayout(row);
    if (optimization.changesResults) {
        column->addWidget(makeLabel("badge", optimization.exactOnCpu ? "changes results on a GPU" : "changes results"),
                          0, Qt::AlignLeft);
    }
    column->addWidget(control.reason);
    m_controls.push_back(control);
}

std::optional<Variant> VariantPanel::selected() const
{
    try {
        return Variant(m_explorer.comparison().runs[m_explorer.focus().run].variant);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

void VariantPanel::apply(const Control& control)
{
    if (std::optional<Variant> variant = selected()) {
        const Optimization& optimization = *control.optimization;
        const bool chosen = control.choice != nullptr && control.choice->currentData().isValid();
        const std::string value = chosen ? control.choice->currentData().toString().toStdString() : "on";
        variant->set(optimization, control.check->isChecked() ? value : switchedOff);
        explain(optimization);
        m_explorer.changeVariant(variant->text());
    }
}

void VariantPanel::askForNumber(const Optimization& optimization)
{
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(toQt(optimization.label));
    dialog->setLabelText(toQt(std::format("{} =", optimization.name)));
    dialog->setIntRange(optimization.numbers.first, optimization.numbers.second);
    connect(dialog, &QInputDialog::intValueSelected, this, [this, &optimization](int number) {
        if (std::optional<Variant> variant = selected()) {
            variant->set(optimization, std::to_string(number));
            m_explorer.changeVariant(variant->text());
        }
    });
    connect(dialog, &QDialog::rejected, this, [this] { refresh(); });
    dialog->open();
}

bool VariantPanel::eventFilter(QObject* watched, QEvent* event)
{
    const auto control = std::ranges::find(m_controls, watched, &Control::check);
    if (control != m_controls.end() && (event->type() == QEvent::Enter || event->type() == QEvent::FocusIn)) {
        explain(*control->optimization);
    }
    return false;
}

void VariantPanel::explain(const Optimization& optimization)
{
    m_explanation->setText(toQt(std::format("<b>{}</b><p>{}</p>", optimization.label, optimization.explanation)));
}

void VariantPanel::refresh()
{
    const Comparison& comparison = m_explorer.comparison();
    const int slot = comparison.runs[m_explorer.focus().run].slot;
    m_heading->setText(
        toQt(std::format("<span style='color: #{:06x}'>■</span> <b>Variant {}</b>", colourOf(slot), letterOf(slot))));
    offerScript(m_script, comparison, comparison.runs[m_explorer.focus().run].variant);
    enableUnless(m_clone, whyNoMoreVariants(m_explorer), "Add a copy, to change one thing in it");
    enableUnless(m_remove, comparison.runs.size() == 1 ? "A comparison needs one variant." : "");
    enableUnless(m_baseline, m_explorer.focus().run == 0 ? "This is the baseline." : "",
                 "Measure the others against this one");

    enableUnless(this, comparison.imported() ? "Traces cannot be run." : "");
    const std::optional<Variant> variant = selected();
    m_backend->setCurrentIndex(variant ? static_cast<int>(&variant->backend() - allBackends().data()) : -1);
    for (int index = 0; index < m_backend->count(); ++index) {
        const Backend& backend = allBackends()[index];
        enableUnless(qobject_cast<QStandardItemModel*>(m_backend->model())->item(index),
                     backend.whyNotFor(m_explorer.kind()), backend.description);
    }
    // A static model, a temporal one and a search share little, so each shows only what some task of its own can take.
    const std::string_view family =
        isOneOf(m_explorer.kind(), "stream bfs") ? std::string_view(m_explorer.kind()) : "infer train minibatch";
    std::set<std::string_view> shown;
    for (const Control& control : m_controls) {
        const bool belongs = std::ranges::any_of(split(control.optimization->tasks, ' '),
                                                 [&](std::string_view task) { return isOneOf(task, family); });
        control.all->setVisible(belongs);
        shown.insert(belongs ? control.optimization->section : "");
    }
    for (const auto& [section, heading] : m_sections) {
        heading->setVisible(shown.contains(section));
    }
    for (const Control& control : m_controls) {
        if (variant) {
            refresh(control, *variant);
        } else {
            enableUnless(control.check, "This version of gnnscope does not know the variant.");
        }
    }
}

void VariantPanel::refresh(const Control& control, const Variant& variant) const
{
    const Optimization& optimization = *control.optimization;
    const auto reasonAgainst = [&](const Optimization& each) {
        const std::map<std::string, std::string>& ofWorkload = m_explorer.comparison().whyNot;
        const auto found = ofWorkload.find(std::string(each.name));
        const std::string_view ofTask = found != ofWorkload.end() ? found->second : each.whyNotFor(m_explorer.kind());
        return ofTask.empty() ? each.whyNot(variant.backend()) : ofTask;
    };
    const std::string_view whyNot = reasonAgainst(optimization);
    const std::string_view value = variant.value(optimization);
    control.check->setChecked(value != switchedOff && whyNot.empty());
    enableUnless(control.check, whyNot);
    // A reason that was just given is not repeated.
    const bool repeats = &control != m_controls.data() && reasonAgainst(*(&control - 1)->optimization) == whyNot;
    control.reason->setText(toQt(whyNot));
    control.reason->setVisible(!whyNot.empty() && !repeats);
    if (control.choice == nullptr) {
        return;
    }
    enableUnless(control.choice, whyNot);
    const std::vector<std::string>& available = m_explorer.machine().instructionSets;
    for (int index = 0; index < std::ssize(optimization.choices); ++index) {
        Tuning tuning;
        optimization.apply(tuning, optimization.choices[index].value);
        const bool lacking = !available.empty() && tuning.instructionSet != "best" &&
                             std::ranges::count(available, tuning.instructionSet) == 0;
        enableUnless(qobject_cast<QStandardItemModel*>(control.choice->model())->item(index),
                     lacking ? "This processor lacks it." : "");
    }
    if (value != switchedOff) {
        if (control.choice->findData(toQt(value)) < 0) {
            control.choice->insertItem(control.choice->count() - 1, toQt(value), toQt(value));
        }
        control.choice->setCurrentIndex(control.choice->findData(toQt(value)));
    }
}

} // namespace gnnscope
