#pragma once

#include <array>
#include <string_view>

namespace gnnscope {

/// A GPU whose tiles can be dealt out without having it.
struct GpuModel {
    std::string_view name;
    std::string_view label;
    int multiprocessors;
};

inline constexpr auto gpuModels = std::to_array<GpuModel>({
    {"h100", "H100 SXM", 132},
    {"a100", "A100", 108},
    {"l4", "L4", 58},
    {"rtx4090", "RTX 4090", 128},
    {"rtx3060", "RTX 3060", 28},
});

} // namespace gnnscope
