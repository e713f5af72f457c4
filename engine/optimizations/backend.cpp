#include "engine/optimizations/backend.h"

#include "support/text.h"

#include <array>

namespace gnnscope {

std::string_view Backend::whyNotFor(std::string_view task) const
{
    if (isOneOf(task, tasks)) {
        return "";
    }
    if (task == "stream") {
        return "Temporal models run on cpu, cpu-plain, cuda and torch-scatter.";
    }
    return task == "bfs" ? "A search runs on cpu, cpu-plain, cuda and hybrid." : "It is for the task bfs.";
}

std::span<const Backend> allBackends()
{
    constexpr std::string_view onStaticGraphs = "infer train minibatch";
    static constexpr auto all = std::to_array<Backend>({
        {"cpu", "gnnscope engine", "Our own kernels, with tuned defaults.", Implementation::OwnKernels, true},
        {"cpu-plain", "gnnscope, unoptimized", "Our own kernels, with every optimization off.",
         Implementation::OwnKernels},
        {"cuda", "gnnscope on a GPU", "Our own CUDA kernels, with tuned defaults.", Implementation::OwnKernels, true,
         true},
        {"hybrid", "CPU and GPU", "A search that chooses the processor for each level.", Implementation::OwnKernels,
         true, true, "bfs", true},
        {"torch-scatter", "PyTorch scatter",
         "libtorch on an edge list, PyG's default: it stores a message for each edge and adds them up.",
         Implementation::TorchScatter, false, false, "infer train minibatch stream"},
        {"torch-sparse", "PyTorch sparse", "libtorch on a CSR matrix with 32-bit indices.", Implementation::TorchSparse,
         false, false, onStaticGraphs},
        {"pyg", "PyG", "The generated PyTorch Geometric script, in your Python.", Implementation::Pyg, false, false,
         onStaticGraphs},
        {"dgl", "DGL", "The generated Deep Graph Library script, in your Python.", Implementation::Dgl, false, false,
         onStaticGraphs},
    });
    return all;
}

} // namespace gnnscope
