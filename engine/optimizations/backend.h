#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace gnnscope {

enum class Implementation : std::uint8_t { OwnKernels, TorchScatter, TorchSparse, Pyg, Dgl };

struct Backend {
    std::string_view name;
    std::string_view label;
    std::string_view description;
    Implementation implementation;
    bool tuned = false; ///< whether it takes the optimizations' tuned defaults
    bool onGpu = false;
    std::string_view tasks = "infer train minibatch stream bfs"; ///< as workKind() gives them
    bool onBoth = false;                                         ///< processors

    /// Empty if it can run that.
    std::string_view whyNotFor(std::string_view task) const;

    bool isOwnCpu() const { return implementation == Implementation::OwnKernels && !onGpu; }

    /// Whether it runs generated code in a Python process of its own.
    bool isFramework() const { return implementation == Implementation::Pyg || implementation == Implementation::Dgl; }
};

std::span<const Backend> allBackends();

} // namespace gnnscope
