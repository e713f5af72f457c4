#include "app/ui/switch_list.h"

#include "app/ui/widgets.h"
#include "support/errors.h"
#include "support/quantities.h"

#include <QCheckBox>
#include <QComboBox>
#include <QEvent>
#include <QInputDialog>
#include <QStandardItemModel>

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {
namespace {

bool waitsToBeAskedFor(const Optimization& optimization, const Variant& variant)
{
    const bool changed = variant.value(optimization) != optimization.usualValue(variant.backend());
    return !changed && (optimization.advanced || variant.lacksPrerequisiteOf(optimization));
}

} // namespace

std::optional<Variant> selectedVariant(const Explorer& explorer)
try {
    const Run& run = explorer.selectedRun();
    return run.imported ? std::nullopt : std::optional(Variant(run.variant));
} catch (const InputError&) {
    return std::nullopt;
}

SwitchList::SwitchList(Explorer& explorer)
    : m_explorer(explorer),
      m_showAll(makeFlatButton("showAllSwitches", "")),
      m_elsewhere(makeParagraph("note")),
      m_explanation(new QLabel)
{
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    std::string_view section;
    for (const Optimization& optimization : allOptimizations()) {
        if (std::exchange(section, optimization.section) != optimization.section) {
            column->addWidget(m_sections[section] = makeLabel("section", section));
        }
        addControl(optimization, column);
    }
    m_showAll->setCheckable(true);
    m_explanation->setObjectName(toQt("explanation"));
    m_explanation->setWordWrap(true);
    m_explanation->setText(toQt("Tick a box, and the comparison runs again. Point at one to read what it does."));
    column->addWidget(m_showAll, 0, Qt::AlignLeft);
    column->addWidget(m_elsewhere);
    column->addSpacing(6);
    column->addWidget(m_explanation);

    connect(m_showAll, &QPushButton::toggled, this, [this] { refresh(); });
    connect(&explorer, &Explorer::changed, this, [this] { refresh(); });
    refresh();
}

void SwitchList::reveal(const std::string& name)
{
    const Control& control = *std::ranges::find(m_controls, &findOptimization(name), &Control::optimization);
    if (control.all->isHidden()) {
        m_showAll->setChecked(true);
    }
    explain(*control.optimization);
    control.check->setFocus(Qt::TabFocusReason);
}

void SwitchList::addControl(const Optimization& optimization, QBoxLayout* column)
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
        // While the box is not ticked, it shows what holds then.
        control.choice->setPlaceholderText(toQt(optimization.offValue));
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
    column->setSpacing(2);
    if (optimization.changesResults) {
        column->addWidget(makeLabel("badge", optimization.exactOnCpu ? "changes results on a GPU" : "changes results"),
                          0, Qt::AlignLeft);
    }
    column->addWidget(control.reason);
    m_controls.push_back(control);
}

void SwitchList::apply(const Control& control)
{
    if (std::optional<Variant> variant = selectedVariant(m_explorer)) {
        const Optimization& optimization = *control.optimization;
        const bool chosen = control.choice != nullptr && control.choice->currentData().isValid();
        const std::string value = chosen ? control.choice->currentData().toString().toStdString() : "on";
        variant->set(optimization, control.check->isChecked() ? value : switchedOff);
        explain(optimization);
        m_explorer.changeVariant(variant->text());
    }
}

void SwitchList::askForNumber(const Optimization& optimization)
{
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(toQt(optimization.label));
    dialog->setLabelText(toQt(std::format("{} =", optimization.name)));
    dialog->setIntRange(optimization.numbers.first, optimization.numbers.second);
    connect(dialog, &QInputDialog::intValueSelected, this, [this, &optimization](int number) {
        if (std::optional<Variant> variant = selectedVariant(m_explorer)) {
            variant->set(optimization, std::to_string(number));
            m_explorer.changeVariant(variant->text());
        }
    });
    connect(dialog, &QDialog::rejected, this, [this] { refresh(); });
    dialog->open();
}

bool SwitchList::eventFilter(QObject* watched, QEvent* event)
{
    const auto control = std::ranges::find(m_controls, watched, &Control::check);
    if (control != m_controls.end() && (event->type() == QEvent::Enter || event->type() == QEvent::FocusIn)) {
        explain(*control->optimization);
    }
    return false;
}

void SwitchList::explain(const Optimization& optimization)
{
    m_explanation->setText(toQt(std::format("<b>{}</b><p>{}</p>", optimization.label, optimization.explanation)));
}

void SwitchList::refresh()
{
    const std::optional<Variant> variant = selectedVariant(m_explorer);
    setVisible(variant.has_value());
    if (!variant) {
        return;
    }
    std::set<std::string_view> sections;
    std::int64_t waiting = 0;
    std::int64_t ofEngine = 0;
    std::string reasonBefore;
    for (const Control& control : m_controls) {
        const Optimization& optimization = *control.optimization;
        const bool ofTask = optimization.whyNotFor(m_explorer.kind()).empty();
        const bool fits = ofTask && optimization.whyNot(variant->backend()).empty();
        const bool waits = fits && waitsToBeAskedFor(optimization, *variant);
        waiting += waits ? 1 : 0;
        ofEngine += ofTask && !fits && optimization.whyNotInEngine.empty() ? 1 : 0;
        control.all->setVisible(fits && (!waits || m_showAll->isChecked()));
        if (control.all->isHidden()) {
            continue;
        }
        sections.insert(optimization.section);
        const std::string reason = whyOff(optimization, *variant);
        refresh(control, *variant, reason);
        // A reason that was just given is not repeated.
        control.reason->setText(toQt(reason));
        control.reason->setVisible(std::exchange(reasonBefore, reason) != reason && !reason.empty());
    }
    for (const auto& [section, heading] : m_sections) {
        heading->setVisible(sections.contains(section));
    }
    m_showAll->setText(toQt(m_showAll->isChecked() ? "Show fewer switches" : std::format("Show {} more", waiting)));
    m_showAll->setVisible(waiting > 0);
    m_elsewhere->setText(toQt(
        std::format("The gnnscope engine has {} that this one cannot take.", formatCount(ofEngine, "optimization"))));
    m_elsewhere->setVisible(ofEngine > 0);
}

std::string SwitchList::whyOff(const Optimization& optimization, const Variant& variant) const
{
    const std::map<std::string, std::string>& ofWorkload = m_explorer.comparison().whyNot;
    if (const auto found = ofWorkload.find(std::string(optimization.name)); found != ofWorkload.end()) {
        return found->second;
    }
    return variant.lacksPrerequisiteOf(optimization)
               ? std::format("Switch on {} first.", findOptimization(optimization.needs).label)
               : "";
}

void SwitchList::refresh(const Control& control, const Variant& variant, const std::string& whyNot) const
{
    const Optimization& optimization = *control.optimization;
    const std::string_view value = variant.value(optimization);
    control.check->setChecked(value != switchedOff && whyNot.empty());
    enableUnless(control.check, whyNot, optimization.explanation);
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
    control.choice->setCurrentIndex(-1);
    if (value != switchedOff) {
        if (control.choice->findData(toQt(value)) < 0) {
            control.choice->insertItem(control.choice->count() - 1, toQt(value), toQt(value));
        }
        control.choice->setCurrentIndex(control.choice->findData(toQt(value)));
    }
}

} // namespace gnnscope
