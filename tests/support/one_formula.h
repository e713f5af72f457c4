#pragma once

#include "engine/kernels/interface/kernel_set.h"

namespace gnnscope {

/// Runs a loop with one formula, which reads the `inputs` in order. `room` must be ample for the kernel.
inline void runFormula(KernelSet& kernels, Formula formula, const std::vector<ConstMatrix>& inputs, Matrix output,
                       std::uint32_t seed = 0, float* room = nullptr)
{
    BlockLoop loop;
    std::vector<Matrix> arrays;
    for (int index = 0; index < std::ssize(inputs); ++index) {
        const ConstMatrix& input = inputs[index];
        arrays.push_back({const_cast<float*>(input.data), input.rows, input.columns});
        loop.instructions.push_back({.formula = {.width = static_cast<int>(input.columns)}, .input = index});
        formula.reads.at(index) = index;
    }
    formula.width = static_cast<int>(output.columns);
    loop.instructions.push_back({.formula = formula, .output = static_cast<int>(arrays.size())});
    arrays.push_back(output);
    kernels.runBlockLoop(
        loop,
        {.rows = inputs.front().rows, .arrays = arrays, .seed = seed, .room = [room](std::int64_t) { return room; }});
}

} // namespace gnnscope
