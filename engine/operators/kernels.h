#pragma once

#include "engine/kernels/cpu/cpu_kernels.h"
#include "engine/kernels/interface/gpu.h"
#include "engine/memory/device.h"

namespace gnnscope {

/// Our own kernels on one device. `->` calls a kernel itself, and the other calls each give a new buffer.
struct Kernels {
    Kernels(Device& where, const KernelContext& context)
        : device(where), cpu(context), gpu(where.ownGpu()), splitsHubs(gpu != nullptr && context.balance)
    {
    }

    KernelSet* operator->() { return gpu != nullptr ? static_cast<KernelSet*>(gpu) : &cpu; }

    Buffer zeros(std::int64_t rows, std::int64_t columns);
    Buffer sumsOfColumns(const Buffer& input);

    /// A copy of `count` columns, from the column `from` on.
    Buffer columnsOf(const Buffer& input, std::int64_t from, std::int64_t count, float scale = 1);
    /// The input itself, if it has that format already.
    Buffer converted(Buffer input, NumberFormat format);
    /// A copy, with rows of zeros after its own.
    Buffer padded(const Buffer& input, std::int64_t rows);
    /// Adds `more` to `total`, and uses it up. Either may be undefined or lack its last rows, which are then zero.
    void accumulate(Buffer& total, Buffer& more);

    Device& device;
    CpuKernels cpu;
    Gpu* gpu;
    bool splitsHubs;
};

} // namespace gnnscope
