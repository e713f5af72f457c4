#include "engine/distributed/halo_rows.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace gnnscope {

HaloFormat haloFormatOf(const Step& step, const Tuning& tuning)
{
    const bool isRounded = isOnlySummed(step) && (tuning.walk.bfloat16 || tuning.mixedPrecision);
    return isRounded && tuning.ranks.haloFormat == HaloFormat::Float32 ? HaloFormat::Bfloat16 : tuning.ranks.haloFormat;
}

std::int64_t bytesOfHaloRow(HaloFormat format, std::int64_t width)
{
    if (format == HaloFormat::Int8) {
        // Its scale comes first.
        return std::int64_t{sizeof(float)} + width;
    }
    return width * (format == HaloFormat::Bfloat16 ? 2 : 4);
}

void packHaloRow(HaloFormat format, std::span<const float> row, std::byte* packed)
{
    if (format == HaloFormat::Float32) {
        std::memcpy(packed, row.data(), row.size_bytes());
    } else if (format == HaloFormat::Bfloat16) {
        auto* halves = reinterpret_cast<std::uint16_t*>(packed);
        for (std::size_t column = 0; column < row.size(); ++column) {
            // To the nearest, and from a tie to the even one.
            const auto bits = std::bit_cast<std::uint32_t>(row[column]);
            halves[column] = static_cast<std::uint16_t>((bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16);
        }
    } else {
        constexpr float largestCode = 127;
        // The bits of sizes are in the order of the sizes, and those of NaN come last, so NaN shows in the scale.
        std::int32_t largest = 0;
        for (const float number : row) {
            largest = std::max(largest, std::bit_cast<std::int32_t>(number) & INT32_MAX);
        }
        const float scale = std::bit_cast<float>(largest) / largestCode;
        std::memcpy(packed, &scale, sizeof scale);
        auto* codes = reinterpret_cast<std::int8_t*>(packed + sizeof scale);
        if (!std::isnormal(scale)) {
            std::memset(codes, 0, row.size());
            return;
        }
        for (std::size_t column = 0; column < row.size(); ++column) {
            const float code = row[column] / scale;
            codes[column] = static_cast<std::int8_t>(code + std::copysign(0.5F, code));
        }
    }
}

void addHaloRow(HaloFormat format, const std::byte* packed, float scale, std::span<float> row)
{
    const auto addEach = [&](const auto& numberAt) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            row[column] += scale * numberAt(column);
        }
    };
    if (format == HaloFormat::Float32) {
        addEach([numbers = reinterpret_cast<const float*>(packed)](std::size_t column) { return numbers[column]; });
    } else if (format == HaloFormat::Bfloat16) {
        addEach([halves = reinterpret_cast<const std::uint16_t*>(packed)](std::size_t column) {
            return std::bit_cast<float>(std::uint32_t{halves[column]} << 16);
        });
    } else {
        float ofRow = 0;
        std::memcpy(&ofRow, packed, sizeof ofRow);
        addEach([ofRow, codes = reinterpret_cast<const std::int8_t*>(packed + sizeof ofRow)](std::size_t column) {
            return ofRow * static_cast<float>(codes[column]);
        });
    }
}

} // namespace gnnscope
