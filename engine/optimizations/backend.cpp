#include "engine/optimizations/backend.h"

#include <array>

namespace gnnscope {

std::span<const Backend> allBackends()
{
    static constexpr auto all = std::to_array<Backend>({
        {"cpu", "Engine", "Our own kernels, with tuned defaults.", Implementation::OwnKernels, true},
        {"cpu-plain", "Plain engine", "Our own kernels, with every optimization off.", Implementation::OwnKernels},
        {"cuda", "GPU engine", "Our own CUDA kernels, with tuned defaults.", Implementation::OwnKernels, true, true},
        {"torch-scatter", "PyTorch scatter",
         "libtorch on an edge list, PyG's default: it stores a message for each edge and adds them up.",
         Implementation::TorchScatter},
        {"torch-sparse", "PyTorch sparse", "libtorch on a CSR matrix with 32-bit indices.",
         Implementation::TorchSparse},
        {"pyg", "PyG", "The generated PyTorch Geometric script, in your Python.", Implementation::Pyg},
        {"dgl", "DGL", "The generated Deep Graph Library script, in your Python.", Implementation::Dgl},
    });
    return all;
}

} // namespace gnnscope
