#pragma once

#include "app/views/chart.h"

#include <QColor>
#include <QFont>
#include <QFontMetricsF>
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

/// How much larger than usual the window's text and charts are. Paper is not affected.
double textScale();
void setTextScale(double scale);

/// While it lives, the theme is the light one, and the font that one if it is named.
class OnPaper {
public:
    explicit OnPaper(const QString& family = {});
    ~OnPaper();
    OnPaper(const OnPaper&) = delete;
    OnPaper& operator=(const OnPaper&) = delete;

private:
    const Theme* m_before;
    QString m_familyBefore;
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
QFont font(int pixels = 13, bool bold = false);
/// For widgets. Charts are painted at the usual size, and scaled as a whole.
inline int scaled(int pixels)
{
    return qRound(pixels * textScale());
}

/// Shortened to that width, and never inside a number.
QString elided(std::string_view text, const QFontMetricsF& metrics, double width);

} // namespace look
} // namespace gnnscope
