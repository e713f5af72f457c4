#include "app/ui/trade_off_bar.h"

#include "app/ui/widgets.h"
#include "app/views/trade_offs.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

namespace gnnscope {
namespace {

QComboBox* makeAxisChoice(Explorer& explorer, std::size_t side)
{
    auto* axes =
        side == 0 ? named<QComboBox>("acrossAxis", "The figure across") : named<QComboBox>("upAxis", "The figure up");
    for (const TradeOffAxis& axis : tradeOffAxes) {
        axes->addItem(toQt(axis.name));
    }
    QObject::connect(axes, &QComboBox::activated, axes, [axes, side, &explorer] {
        Focus focus = explorer.focus();
        focus.axes.at(side) = axes->currentText().toStdString();
        explorer.setFocus(focus);
    });
    QObject::connect(&explorer, &Explorer::changed, axes,
                     [axes, side, &explorer] { axes->setCurrentText(toQt(explorer.focus().axes.at(side))); });
    return axes;
}

QComboBox* makeGroupChoice(Explorer& explorer)
{
    auto* groups = named<QComboBox>("nodeGroups", "Groups of nodes");
    groups->setEditable(true);
    groups->addItems({toQt("degree"), toQt("community"), toQt("class")});
    groups->setToolTip(plainTip("Or type the name of a column of the nodes, and press Enter."));
    QObject::connect(groups, &QComboBox::textActivated, groups, [&explorer](const QString& text) {
        Request request = explorer.request();
        request.workload.groups = text.trimmed().toStdString();
        if (request != explorer.request()) {
            explorer.setRequest(request);
        }
    });
    QObject::connect(&explorer, &Explorer::changed, groups, [groups, &explorer] {
        if (!groups->lineEdit()->hasFocus()) {
            groups->setCurrentText(toQt(explorer.request().workload.groups));
        }
    });
    return groups;
}

QDoubleSpinBox* makeTariff(Explorer& explorer, std::optional<double> Tariffs::* member, const char* name,
                           const char* suffix)
{
    auto* box = named<QDoubleSpinBox>(name, name);
    box->setRange(0, 1e6);
    box->setSpecialValueText(toQt("not given"));
    box->setSuffix(toQt(suffix));
    box->setKeyboardTracking(false);
    QObject::connect(box, &QDoubleSpinBox::valueChanged, box, [member, &explorer](double value) {
        Request request = explorer.request();
        request.whatIf.tariffs.*member = value > 0 ? std::optional(value) : std::nullopt;
        explorer.setRequest(request);
    });
    QObject::connect(&explorer, &Explorer::changed, box, [box, member, &explorer] {
        // What is being typed stays.
        if (const double value = (explorer.request().whatIf.tariffs.*member).value_or(0); value != box->value()) {
            const QSignalBlocker quiet(box);
            box->setValue(value);
        }
    });
    return box;
}

} // namespace

QWidget* makeTradeOffBar(Explorer& explorer)
{
    auto* bar = new QWidget;
    auto* rows = new QVBoxLayout(bar);
    rows->setContentsMargins(0, 0, 0, 0);
    rows->addWidget(
        barOf({makeLabel("", "Chart"), makeAxisChoice(explorer, 1), makeLabel("", "against"),
               makeAxisChoice(explorer, 0), makeLabel("", "Group the nodes by"), makeGroupChoice(explorer)}));
    rows->addWidget(barOf({makeLabel("", "Power"), makeTariff(explorer, &Tariffs::watts, "Power", " W"),
                           makeLabel("", "Carbon intensity"),
                           makeTariff(explorer, &Tariffs::gramsPerKilowattHour, "Carbon intensity", " g/kWh"),
                           makeLabel("", "Price"), makeTariff(explorer, &Tariffs::pricePerHour, "Price", " an hour")}));
    bar->setVisible(false);
    QObject::connect(&explorer, &Explorer::changed, bar,
                     [bar, &explorer] { bar->setVisible(explorer.request().workload.epochs > 0); });
    return bar;
}

} // namespace gnnscope
