#pragma once

#include "engine/backends/tensors.h"
#include "engine/kernels/cpu/cpu_kernels.h"
#include "engine/kernels/interface/gpu.h"

namespace gnnscope {

// Our own kernels' view of tensors. An undefined tensor has no data, and a vector is one row.

inline float* numbersOf(const at::Tensor& tensor)
{
    return tensor.defined() ? tensor.data_ptr<float>() : nullptr;
}

inline Matrix out(const at::Tensor& tensor)
{
    return tensor.defined() ? Matrix{numbersOf(tensor), tensor.dim() == 1 ? 1 : tensor.size(0), tensor.size(-1)}
                            : Matrix();
}

inline ConstMatrix in(const at::Tensor& tensor)
{
    const Matrix matrix = out(tensor);
    return {matrix.data, matrix.rows, matrix.columns};
}

inline at::Tensor newMatrix(std::int64_t rows, std::int64_t columns)
{
    return at::empty({rows, columns}, at::kFloat);
}

inline at::Tensor newLike(const at::Tensor& tensor)
{
    return tensor.defined() ? at::empty(tensor.sizes(), at::kFloat) : at::Tensor();
}

inline KernelContext contextFor(const Tuning& tuning, int threads)
{
    return {.instructions = findInstructionSet(tuning.instructionSet),
            .threads = threads,
            .balance = tuning.balance,
            .prefetchLines = tuning.prefetchLines};
}

/// A variant's kernels, on its processor. The calls here each give a new tensor.
struct Kernels {
    Kernels(const Tuning& tuning, int threads, bool onGpu)
        : cpu(contextFor(tuning, threads)),
          gpu(onGpu ? gpuModule().gpu.get() : nullptr),
          splitsHubs(onGpu && tuning.balance)
    {
    }

    KernelSet* operator->() { return gpu != nullptr ? static_cast<KernelSet*>(gpu) : &cpu; }

    at::Tensor combined(Arithmetic arithmetic, const at::Tensor& left, const at::Tensor& right,
                        const Epilogue& epilogue = {})
    {
        const std::int64_t rows = in(left).rows == 1 ? in(right).rows : in(left).rows;
        at::Tensor result = newMatrix(rows, std::max(left.size(-1), right.size(-1)));
        (*this)->combine(arithmetic, in(left), in(right), epilogue, out(result));
        return result;
    }

    at::Tensor product(const at::Tensor& left, const at::Tensor& right, const Epilogue& epilogue = {})
    {
        return combined(Arithmetic::Multiply, left, right, epilogue);
    }

    at::Tensor mapped(const Mapping& mapping, const at::Tensor& input, const at::Tensor& gradient = {})
    {
        at::Tensor result = newLike(input);
        (*this)->mapNumbers(mapping, in(input), numbersOf(gradient), out(result));
        return result;
    }

    at::Tensor sumsOfHeads(const at::Tensor& input, const at::Tensor& factor, std::int64_t heads, double scale = 1)
    {
        at::Tensor result = newMatrix(input.size(0), heads);
        (*this)->headSums(in(input), in(factor), static_cast<float>(scale), out(result));
        return result;
    }

    /// A vector.
    at::Tensor sumsOfColumns(const at::Tensor& input, const at::Tensor& factor, double scale = 1)
    {
        at::Tensor result = at::empty({input.size(1)}, at::kFloat);
        (*this)->columnSums(in(input), in(factor), static_cast<float>(scale), out(result));
        return result;
    }

    void adamStep(const Problem& problem, const TrainingState& state, const Tensors& gradients)
    {
        for (std::size_t index = 0; index < gradients.size(); ++index) {
            (*this)->adamStep({problem.learningRate, problem.weightDecay},
                              {numbersOf(state.parameters[index]), numbersOf(state.means[index]),
                               numbersOf(state.meanSquares[index]), gradients[index].numel()},
                              numbersOf(gradients[index]), state.step);
        }
    }

    CpuKernels cpu;
    Gpu* gpu;
    bool splitsHubs;
};

/// What one step's forward pass leaves for its backward pass.
struct Saved {
    at::Tensor input;
    at::Tensor other;
    at::Tensor third;
    at::Tensor weight;
    at::Tensor extra; ///< attention's shares, a norm's factors, or the columns of kept numbers
};

/// Undefined where none is needed.
struct StepGradients {
    at::Tensor input;
    at::Tensor other;
    at::Tensor third;
    at::Tensor weight;
};

// The steps that work on each row alone, or on columns: all but products, aggregations and dropout.

at::Tensor rowStepForward(Kernels& calls, const Step& step, const StepInputs& inputs, const Epilogue& epilogue,
                          Mode mode, Saved& saved);
StepGradients rowStepBackward(Kernels& calls, const Step& step, const at::Tensor& gradient, const Saved& saved);

} // namespace gnnscope
