#pragma once

#include "app/views/chart.h"

#include <QColor>
#include <QFont>
#include <QString>

#include <array>
#include <string_view>

namespace gnnscope {

inline QString toQt(std::string_view text)
{
    return QString::fromUtf8(QByteArrayView(text));
}

/// Qt guesses whether a tool tip is HTML, so a user's text is made HTML that shows as it is. That also wraps it.
inline QString plainTip(std::string_view text)
{
    return text.empty() ? QString() : QStringLiteral("<p>%1</p>").arg(toQt(text).toHtmlEscaped());
}

namespace look {

struct Theme {
    Colour ground; ///< of cards and panels
    Colour page;   ///< behind them
    Colour ink;
    Colour quiet;
    Colour disabled;
    Colour grid;
    Colour border;
    Colour link;
    Colour selection;
    Colour good;
    Colour bad;
    Colour warning; ///< the ground of an error
};

const Theme& theme();
void setDark(bool isDark);

/// While it lives, the theme is the light one.
class OnPaper {
public:
    OnPaper();
    ~OnPaper();
    OnPaper(const OnPaper&) = delete;
    OnPaper& operator=(const OnPaper&) = delete;

private:
    const Theme* m_before;
};

inline QColor of(Tone tone)
{
    return std::array{theme().ink, theme().quiet, theme().good, theme().bad}.at(static_cast<std::size_t>(tone));
}

inline QColor ground()
{
    return theme().ground;
}

/// Light or dark, whichever can be read there.
QColor inkOn(const QColor& ground);

/// The environment brings both families, so the window and reports look the same on every machine.
inline QFont font(int pixels = 13, bool bold = false)
{
    QFont result(QStringList{QStringLiteral("Ubuntu"), QStringLiteral("DejaVu Sans")});
    result.setPixelSize(pixels);
    result.setBold(bold);
    return result;
}

} // namespace look
} // namespace gnnscope
