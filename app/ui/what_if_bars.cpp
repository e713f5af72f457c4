#include "app/ui/what_if_bars.h"

#include "app/ui/search_bar.h"
#include "app/ui/trade_off_bar.h"
#include "app/ui/widgets.h"
#include "profiling/cache_geometry.h"
#include "profiling/gpu_models.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

#include <format>

namespace gnnscope {
namespace {

void ask(Explorer& explorer, const std::function<void(WhatIf&)>& change)
{
    Request request = explorer.request();
    change(request.whatIf);
    if (request != explorer.request()) {
        explorer.setRequest(request);
    }
}

QWidget* makeCacheBar(Explorer& explorer)
{
    auto* presets = named<QComboBox>("cachePreset", "Simulated caches");
    presets->setPlaceholderText(toQt("Your own"));
    presets->addItem(toQt("This machine"), QString());
    for (const CachePreset& preset : cachePresets()) {
        presets->addItem(toQt(preset.label), toQt(preset.name));
    }
    auto* geometry = named<QLineEdit>("cacheGeometry", "Sizes, ways and line length");
    geometry->setMinimumWidth(200);
    geometry->setToolTip(plainTip("SIZE/WAYS for each level, and the line's bytes. Edit it and press Enter."));
    QWidget* bar =
        barOf({makeLabel("", "Simulate the caches of"), presets, makeLabel("", "Size/ways of each level"), geometry});

    QObject::connect(presets, &QComboBox::activated, bar, [presets, &explorer] {
        ask(explorer, [&](WhatIf& whatIf) { whatIf.caches = presets->currentData().toString().toStdString(); });
    });
    QObject::connect(geometry, &QLineEdit::returnPressed, bar, [geometry, &explorer] {
        const std::string text = geometry->text().trimmed().toStdString();
        if (text.empty() || explorer.attempt([&] { parseCaches(text); })) {
            geometry->setModified(false);
            ask(explorer, [&](WhatIf& whatIf) { whatIf.caches = text; });
        }
    });
    QObject::connect(&explorer, &Explorer::changed, bar, [presets, geometry, &explorer] {
        presets->setCurrentIndex(presets->findData(toQt(explorer.request().whatIf.caches)));
        if (!geometry->hasFocus() || !geometry->isModified()) {
            geometry->setText(toQt(cachesText(explorer.comparison().simulatedCaches)));
        }
    });
    return bar;
}

QWidget* makeDistributionBar(Explorer& explorer)
{
    auto* parts = named<QSpinBox>("parts", "Machines");
    parts->setRange(1, mostParts);
    parts->setKeyboardTracking(false);
    auto* method = named<QComboBox>("partition", "Partition");
    for (const std::string_view name : partitionMethods) {
        method->addItem(toQt(name));
    }
    auto* link = named<QDoubleSpinBox>("linkSpeed", "Link speed");
    link->setRange(0.01, 100'000);
    link->setSuffix(toQt(" Gbit/s"));
    link->setKeyboardTracking(false);
    auto* latency = named<QDoubleSpinBox>("linkLatency", "Link latency");
    latency->setRange(0, 1e6);
    latency->setSuffix(toQt(" µs"));
    latency->setKeyboardTracking(false);
    QWidget* bar = barOf({makeLabel("", "Machines"), parts, makeLabel("", "Partitioning method"), method,
                          makeLabel("", "Network speed"), link, makeLabel("", "Latency"), latency});

    const auto apply = [=, &explorer] {
        ask(explorer, [&](WhatIf& whatIf) {
            whatIf.parts = parts->value() > 1 ? parts->value() : 0;
            whatIf.partition = method->currentText().toStdString();
            whatIf.linkGigabits = link->value();
            whatIf.linkMicroseconds = latency->value();
        });
    };
    const auto refresh = [=, &explorer] {
        const WhatIf& whatIf = explorer.request().whatIf;
        const QSignalBlocker quietParts(parts);
        const QSignalBlocker quietLink(link);
        const QSignalBlocker quietLatency(latency);
        // What is being typed stays.
        if (parts->value() != std::max(1, whatIf.parts) || link->value() != whatIf.linkGigabits ||
            latency->value() != whatIf.linkMicroseconds) {
            parts->setValue(whatIf.parts);
            link->setValue(whatIf.linkGigabits);
            latency->setValue(whatIf.linkMicroseconds);
        }
        method->setCurrentText(toQt(whatIf.partition));
    };
    refresh();
    QObject::connect(parts, &QSpinBox::valueChanged, bar, apply);
    QObject::connect(link, &QDoubleSpinBox::valueChanged, bar, apply);
    QObject::connect(latency, &QDoubleSpinBox::valueChanged, bar, apply);
    QObject::connect(method, &QComboBox::activated, bar, apply);
    QObject::connect(&explorer, &Explorer::changed, bar, refresh);
    return bar;
}

QWidget* makeGpuBar(Explorer& explorer)
{
    auto* models = named<QComboBox>("gpuModel", "GPU");
    for (const GpuModel& model : gpuModels) {
        models->addItem(toQt(std::format("{}, {} multiprocessors", model.label, model.multiprocessors)),
                        toQt(model.name));
    }
    QWidget* bar = barOf({makeLabel("", "Distribute the tiles over"), models});
    QObject::connect(models, &QComboBox::activated, bar, [models, &explorer] {
        ask(explorer, [&](WhatIf& whatIf) { whatIf.gpu = models->currentData().toString().toStdString(); });
    });
    QObject::connect(&explorer, &Explorer::changed, bar, [models, &explorer] {
        models->setCurrentIndex(models->findData(toQt(explorer.request().whatIf.gpu)));
    });
    return bar;
}

} // namespace

QWidget* makeWhatIfBar(std::string_view tab, Explorer& explorer)
{
    static const std::map<std::string_view, QWidget* (*)(Explorer&)> makers{{"Cache", makeCacheBar},
                                                                            {"Distributed", makeDistributionBar},
                                                                            {"GPU tiles", makeGpuBar},
                                                                            {"Trade-offs", makeTradeOffBar},
                                                                            {"Traversal", makeSearchBar}};
    return makers.contains(tab) ? makers.at(tab)(explorer) : nullptr;
}

} // namespace gnnscope
