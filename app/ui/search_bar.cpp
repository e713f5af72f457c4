#include "app/ui/search_bar.h"

#include "app/ui/widgets.h"
#include "engine/optimizations/variant.h"

#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

namespace gnnscope {
namespace {

/// Forcing makes a new variant beside one that chooses freely, so that the two can be compared.
void force(Explorer& explorer, int level, const std::string& kernel)
{
    const Optimization& forcing = findOptimization("force");
    Variant variant(explorer.comparison().runs[explorer.focus().run].variant);
    std::map<int, std::string> forced = optimization::forcedKernels(variant.value(forcing));
    const bool wasFree = forced.empty();
    forced[level] = kernel;
    std::erase_if(forced, [](const auto& entry) { return entry.second.empty(); });
    variant.set(forcing, optimization::forcedText(forced));
    wasFree && !forced.empty() && explorer.canAddVariant()
        ? explorer.addVariant(variant.withLabel("").text(), explorer.selectedRun().slot)
        : explorer.changeVariant(variant.text());
}

} // namespace

QWidget* makeSearchBar(Explorer& explorer)
{
    auto* source = named<QLineEdit>("source", "Source");
    source->setPlaceholderText(toQt("random"));
    source->setFixedWidth(90);
    auto* level = named<QSpinBox>("level", "Level");
    auto* kernel = named<QComboBox>("forcedKernel", "Kernel of this level");
    kernel->setMinimumContentsLength(10);
    QPushButton* calibrate = makeButton("calibrate", "Calibrate");
    calibrate->setToolTip(
        plainTip("Train the kernel decision tree for this machine and thread count. It takes about a minute."));
    QWidget* bar = barOf({makeLabel("", "Source node"), source, makeLabel("", "Level"), level,
                          makeLabel("", "Force its kernel"), kernel, calibrate});

    QObject::connect(source, &QLineEdit::returnPressed, bar, [source, &explorer] {
        Workload workload = explorer.request().workload;
        workload.source = source->text().trimmed().toStdString();
        explorer.setWorkload(workload);
    });
    QObject::connect(level, &QSpinBox::valueChanged, bar,
                     [&explorer](int value) { explorer.selectOperator(levelName(value)); });
    QObject::connect(kernel, &QComboBox::activated, bar, [level, kernel, &explorer] {
        explorer.attempt([&] { force(explorer, level->value(), kernel->currentData().toString().toStdString()); });
    });
    QObject::connect(calibrate, &QPushButton::clicked, bar, [&explorer] { explorer.study(Study::Calibrate); });
    QObject::connect(&explorer, &Explorer::changed, bar, [=, &explorer] {
        if (!source->hasFocus()) {
            source->setText(toQt(explorer.request().workload.source));
        }
        const Run& run = explorer.comparison().runs[explorer.focus().run];
        enableUnless(level, run.search ? "" : "This variant has not run.", "Step through the search");
        enableUnless(kernel, run.search && !run.isPinned() ? "" : "This variant has not run in this comparison.",
                     "Run this level with another kernel");
        if (!run.search) {
            return;
        }
        const QSignalBlocker quiet(level);
        level->setMaximum(static_cast<int>(run.search->levels.size()) - 1);
        level->setValue(static_cast<int>(selectedLevel(explorer.comparison(), explorer.focus()).value_or(0)));
        kernel->clear();
        kernel->addItem(toQt("nothing"), QString());
        std::ranges::for_each(run.search->candidates,
                              [&](const std::string& name) { kernel->addItem(toQt(name), toQt(name)); });
        explorer.attempt([&] {
            kernel->setCurrentIndex(
                std::max(0, kernel->findData(toQt(Variant(run.variant).tuning().search.forced[level->value()]))));
        });
    });
    return bar;
}

} // namespace gnnscope
