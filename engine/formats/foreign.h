#pragma once

#include "engine/formats/bytes/location.h"

namespace gnnscope {

/// The file's first bytes in lower case, without a byte order mark or blanks around them.
std::string startOf(const Location& file);

/// Throws InputError, saying what the file is, if its first bytes show an error page or a format that is not read.
void refuseForeign(const Location& file, bool mayBePickle = false);

} // namespace gnnscope
