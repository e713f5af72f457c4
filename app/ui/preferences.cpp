#include "app/ui/preferences.h"

#include "app/charts/look.h"
#include "resources/resources.h"

#include <QApplication>
#include <QIcon>
#include <QPalette>
#include <QStyleHints>

#include <format>

namespace gnnscope {

QSettings preferences()
{
    return QSettings(toQt("gnnscope"), toQt("window"));
}

void remember(std::string_view list, const std::string& item)
{
    constexpr int longest = 10;
    QStringList items = remembered(list);
    if (items.indexOf(toQt(item)) != 0) {
        items.removeAll(toQt(item));
        items.prepend(toQt(item));
        preferences().setValue(toQt(list), items.mid(0, longest));
    }
}

QStringList remembered(std::string_view list)
{
    return preferences().value(toQt(list)).toStringList();
}

void applyLook(const QString& theme)
{
    look::setDark(theme == u"dark" ||
                  (theme != u"light" && QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark));
    const look::Theme& colours = look::theme();
    // Setting the style restyles every widget, so it is done once.
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle(toQt("Fusion"));
    }
    QPalette palette(QColor(colours.ground), QColor(colours.page));
    palette.setColor(QPalette::Highlight, QColor(0x1f6feb));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Base, colours.ground);
    palette.setColor(QPalette::PlaceholderText, colours.disabled);
    for (const QPalette::ColorRole role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
        palette.setColor(role, colours.ink);
        palette.setColor(QPalette::Disabled, role, colours.disabled);
    }
    QApplication::setPalette(palette);
    constexpr double projectorScale = 1.35;
    look::setTextScale(preferences().value("largeText").toBool() ? projectorScale : 1);
    QApplication::setFont(look::font(look::scaled(13)));

    QString sheet = toQt(embeddedResources().at("window.qss"));
    for (const auto& [name, colour] : {std::pair("@ground", colours.ground),
                                       {"@page", colours.page},
                                       {"@ink", colours.ink},
                                       {"@quiet", colours.quiet},
                                       {"@disabled", colours.disabled},
                                       {"@grid", colours.grid},
                                       {"@border", colours.border},
                                       {"@link", colours.link},
                                       {"@selection", colours.selection},
                                       {"@bad", colours.bad},
                                       {"@warning", colours.warning}}) {
        sheet.replace(toQt(name), QColor(colour).name());
    }
    for (const int pixels : {11, 12, 13, 14}) {
        sheet.replace(toQt(std::format("@font{}", pixels)), toQt(std::format("{}px", look::scaled(pixels))));
    }
    qApp->setStyleSheet(sheet);
    QPixmap icon;
    icon.loadFromData(toQt(embeddedResources().at("gnnscope.svg")).toUtf8());
    QApplication::setWindowIcon(icon);
}

} // namespace gnnscope
