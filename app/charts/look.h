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

inline constexpr Colour ink = 0x1f2430;
inline constexpr Colour quiet = 0x5f6b80;
inline constexpr Colour grid = 0xe4e7ec;
inline constexpr Colour good = 0x0a7a4b;
inline constexpr Colour bad = 0xb4440c;

inline QColor of(Tone tone)
{
    constexpr std::array colours{ink, quiet, good, bad};
    return colours.at(static_cast<std::size_t>(tone));
}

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
