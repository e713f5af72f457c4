#pragma once

#include <cstdint>

namespace gnnscope {

/// How a value's numbers are stored. Only rows of even width are kept in bfloat16, so that two numbers fill the room of
/// one float, and whatever only moves rows can take them for floats.
enum class NumberFormat : std::uint8_t { Float32, Bfloat16 };

/// The floats' worth of room that so many numbers take.
constexpr std::int64_t roomOf(std::int64_t numbers, NumberFormat format)
{
    return format == NumberFormat::Bfloat16 ? (numbers + 1) / 2 : numbers;
}

} // namespace gnnscope
