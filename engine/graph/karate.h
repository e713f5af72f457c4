#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// W. W. Zachary, "An information flow model for conflict and fission in small groups", Journal of Anthropological
/// Research 33, 1977. A member's feature is their identity, and their label the club that they joined.
Dataset karateClub();

} // namespace gnnscope
