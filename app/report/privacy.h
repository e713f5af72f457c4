#pragma once

#include "app/report/document.h"

namespace gnnscope {

/// Writes ~ for this user's home folder and for any other's, and drops the user from `--host USER@HOST`.
void hideHomeFolders(Document& document);

} // namespace gnnscope
