#pragma once

#include "profiling/machine.h"

#include <span>
#include <string_view>

namespace gnnscope {

struct CachePreset {
    std::string_view name;
    std::string_view label;
    std::string_view geometry; ///< as parseCaches() takes it
};

std::span<const CachePreset> cachePresets();

/// A preset's name, or one to three levels as SIZE/WAYS and a line length, such as `32K/8,1M/16,32M/16,line=64`. The
/// last of several levels is shared between cores. Throws InputError.
std::vector<CacheLevel> parseCaches(std::string_view text);

/// The inverse.
std::string cachesText(const std::vector<CacheLevel>& levels);

} // namespace gnnscope
