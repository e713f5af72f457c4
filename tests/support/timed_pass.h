#pragma once

#include "engine/reference/evidence.h"

#include <stdexcept>

namespace gnnscope {

inline TimedPass& timedPassIn(Evidence& evidence)
{
    return evidence.timed ? *evidence.timed : throw std::logic_error("the evidence has no timed pass");
}

} // namespace gnnscope
