#pragma once

#include <QSettings>

namespace gnnscope {

/// What the window remembers from one start to the next, in the user's configuration folder.
QSettings preferences();

/// Puts the item first in the short list of that name, such as "recent" or "hosts".
void remember(std::string_view list, const std::string& item);
QStringList remembered(std::string_view list);

/// The style, font, colours and icon, for the whole application, with the text size that is remembered. The theme is
/// "light", "dark" or "system".
void applyLook(const QString& theme);

} // namespace gnnscope
