#pragma once

#include "engine/graph/dataset.h"

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

struct GeneratorParameter {
    std::string_view name;
    double usual;
    double least;
    double most;
    bool whole = true;
};

/// A graph that needs no file. None has loops, and all but the stream are without repeated edges.
struct Generator {
    using Values = std::map<std::string_view, double>;

    std::string_view name;
    std::string_view description;
    std::vector<GeneratorParameter> parameters;
    Dataset (*make)(const Values& values, std::uint64_t seed);
    bool isStream = false;

    /// The text that names it with its usual parameters, such as `grid:rows=300,columns=300`.
    std::string example() const;
};

std::span<const Generator> generators();

/// For `NAME[:PARAMETER=VALUE,...]`. Nothing if there is no generator of that name.
std::optional<Dataset> generate(std::string_view text, std::uint64_t seed);

} // namespace gnnscope
