#include "app/ui/variant_panel.h"

#include "app/ui/dialogs.h"
#include "app/ui/script_dialog.h"
#include "app/ui/switch_list.h"
#include "app/ui/variant_strip.h"
#include "app/ui/widgets.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QStandardItemModel>

#include <format>

namespace gnnscope {
namespace {

std::string whyFixed(const Run& run, bool isKnown)
{
    if (run.isPinned()) {
        return std::format("This run is pinned from {}. It was measured apart from the others, and cannot be changed.",
                           run.pinnedFrom);
    }
    if (run.imported) {
        return std::format("{} is a trace that the PyTorch profiler recorded elsewhere, so it has no switches. The "
                           "Findings tab says what to change in its script.",
                           run.variant);
    }
    return isKnown ? "" : "This version of gnnscope does not know the variant.";
}

} // namespace

VariantPanel::VariantPanel(Explorer& explorer)
    : m_explorer(explorer),
      m_heading(new QLabel),
      m_about(makeParagraph("variantAbout")),
      m_clone(makeButton("clone", "Clone")),
      m_remove(makeButton("remove", "Remove")),
      m_baseline(makeButton("makeBaseline", "As baseline")),
      m_script(makeScriptButton()),
      m_label(named<QLineEdit>("variantLabel", "Label")),
      m_backend(named<QComboBox>("backend", "Back end")),
      m_model(makeButton("variantModel", "")),
      m_switches(new SwitchList(explorer)),
      m_form(makeForm())
{
    auto* buttons = new QHBoxLayout;
    for (QPushButton* button : {m_clone, m_remove, m_baseline}) {
        buttons->addWidget(button);
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(14, 12, 14, 12);
    column->addWidget(m_heading);
    column->addLayout(buttons);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_about, m_script, m_form, m_switches}) {
        column->addWidget(widget);
    }
    column->addStretch();

    connect(m_script, &QPushButton::clicked, this,
            [this] { showScript(window(), m_explorer.comparison(), m_explorer.selectedRun().variant); });
    connect(m_clone, &QPushButton::clicked, this, [this] {
        if (const std::optional<Variant> variant = selectedVariant(m_explorer)) {
            m_explorer.addVariant(variant->withLabel("").text(), m_explorer.selectedRun().slot);
        }
    });
    connect(m_remove, &QPushButton::clicked, &explorer, &Explorer::removeVariant);
    connect(m_baseline, &QPushButton::clicked, &explorer, &Explorer::makeBaseline);
    connect(&explorer, &Explorer::switchWanted, m_switches, &SwitchList::reveal);
    connect(&explorer, &Explorer::changed, this, &VariantPanel::refresh);
    refresh();
}

QWidget* VariantPanel::makeForm()
{
    m_label->setPlaceholderText(toQt("Its name in figures"));
    m_label->setValidator(new QRegularExpressionValidator(QRegularExpression(toQt(R"([^"]{0,60})")), m_label));
    for (const Backend& backend : allBackends()) {
        m_backend->addItem(toQt(backend.label));
    }
    m_model->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_model->setToolTip(plainTip("Give this variant another model, or other settings"));
    auto* widget = new QWidget;
    auto* form = new QFormLayout(widget);
    form->setContentsMargins(0, 4, 0, 0);
    form->addRow(toQt("Label"), m_label);
    form->addRow(toQt("Back end"), m_backend);
    form->addRow(toQt("Model"), m_model);

    connect(m_label, &QLineEdit::editingFinished, this, &VariantPanel::relabel);
    connect(m_backend, &QComboBox::activated, this, [this](int index) {
        m_explorer.changeVariant(
            selectedVariant(m_explorer).value_or(Variant("cpu")).withBackend(allBackends()[index]).text());
    });
    connect(m_model, &QPushButton::clicked, this, [this] { askForVariantModel(window(), m_explorer); });
    return widget;
}

void VariantPanel::relabel()
{
    const std::optional<Variant> variant = selectedVariant(m_explorer);
    if (variant && m_label->isModified()) {
        m_label->setModified(false);
        m_explorer.attempt([&] { m_explorer.changeVariant(variant->withLabel(m_label->text().toStdString()).text()); });
    }
}

void VariantPanel::refresh()
{
    const Comparison& comparison = m_explorer.comparison();
    const Run& run = m_explorer.selectedRun();
    const std::optional<Variant> variant = selectedVariant(m_explorer);
    const std::string fixed = whyFixed(run, variant.has_value());
    m_heading->setText(toQt(std::format("<span style='color: #{:06x}'>■</span> <b>{} {}</b>", colourOf(run.slot),
                                        run.imported ? "Trace" : "Variant", letterOf(run.slot))));
    m_about->setText(toQt(fixed));
    m_about->setHidden(fixed.empty());
    offerScript(m_script, comparison, run.variant);
    enableUnless(m_clone, whyNoMoreVariants(m_explorer), "Add a copy, to change one thing in it");
    enableUnless(m_remove, ownRunCount(comparison) == 1 && !run.isPinned() ? "A comparison needs one variant." : "");
    enableUnless(m_baseline, m_explorer.focus().run == 0 ? "This is the baseline." : "",
                 "Measure the others against this one");
    m_remove->setText(toQt(run.isPinned() ? "Unpin" : "Remove"));
    m_remove->setVisible(run.isPinned() || !run.imported);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_clone, m_baseline, m_script, m_form}) {
        widget->setVisible(fixed.empty());
    }
    m_switches->setEnabled(fixed.empty());
    if (!variant) {
        return;
    }

    if (!m_label->isModified()) {
        m_label->setText(toQt(variant->label()));
    }
    qobject_cast<QFormLayout*>(m_form->layout())->setRowVisible(m_model, m_explorer.kind() != "bfs");
    m_model->setText(toQt(variant->modelChange().empty() ? "Same as the others…" : "Its own…"));
    m_backend->setCurrentIndex(static_cast<int>(&variant->backend() - allBackends().data()));
    for (int index = 0; index < m_backend->count(); ++index) {
        const Backend& backend = allBackends()[index];
        enableUnless(qobject_cast<QStandardItemModel*>(m_backend->model())->item(index),
                     backend.whyNotFor(m_explorer.kind()), backend.description);
    }
}

} // namespace gnnscope
