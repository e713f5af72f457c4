#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gnnscope {

struct InstructionSet {
    std::string_view name;
    std::int64_t lanes = 1;     ///< floats in a vector
    std::size_t tableIndex = 0; ///< into Highway's dispatch tables
    bool multipliesBfloat16 = false;
};

/// Those that this processor has, from the widest down to "scalar".
std::span<const InstructionSet> instructionSets();

/// By name, or "best". Throws InputError if this processor lacks it.
InstructionSet findInstructionSet(std::string_view name);

std::string highwayVersion();

} // namespace gnnscope
