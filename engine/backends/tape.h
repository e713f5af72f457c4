#pragma once

#include "engine/backends/kernel_calls.h"

#include <unordered_map>

namespace gnnscope {

/// The way back through one batch on our own kernels. A batch's steps depend on its blocks, so they are recorded as
/// they run, where a static graph's are walked by the plan.
class Tape {
public:
    explicit Tape(Kernels& kernels) : m_kernels(kernels) {}

    /// Forgets all before.
    void begin(const Tensors& parameters)
    {
        m_entries.clear();
        m_gradients.clear();
        std::ranges::for_each(parameters, [this](const at::Tensor& parameter) { follow(parameter); });
    }

    bool follows(const at::Tensor& tensor) const
    {
        return recording && m_gradients.contains(tensor.unsafeGetTensorImpl());
    }

    /// If any of the inputs is followed, so is the result, and `backward` will get its gradient.
    void record(const at::Tensor& result, const Tensors& inputs, std::function<void(const at::Tensor&)> backward)
    {
        if (std::ranges::any_of(inputs, [this](const at::Tensor& input) { return follows(input); })) {
            follow(result);
            m_entries.push_back({result, std::move(backward)});
        }
    }

    void mark(std::function<void()> action)
    {
        m_entries.push_back({{}, [action = std::move(action)](const at::Tensor&) { action(); }});
    }

    /// Adds to the tensor's gradient, if it is followed. What is given is never changed.
    void give(const at::Tensor& tensor, const at::Tensor& gradient)
    {
        if (follows(tensor) && gradient.defined()) {
            at::Tensor& total = m_gradients[tensor.unsafeGetTensorImpl()];
            total = total.defined() ? m_kernels.combined(Arithmetic::Add, total, gradient) : gradient;
        }
    }

    void runBackward()
    {
        for (; !m_entries.empty(); m_entries.pop_back()) {
            const Entry& entry = m_entries.back();
            if (const at::Tensor gradient = takeGradient(entry.result); gradient.defined() || !entry.result.defined()) {
                entry.backward(gradient);
            }
        }
    }

    /// Undefined if none has reached it.
    at::Tensor takeGradient(const at::Tensor& tensor)
    {
        const auto found = m_gradients.extract(tensor.unsafeGetTensorImpl());
        return found.empty() ? at::Tensor() : found.mapped();
    }

    bool recording = false;

private:
    struct Entry {
        at::Tensor result; ///< kept, since its address is its key
        std::function<void(const at::Tensor&)> backward;
    };

    void follow(const at::Tensor& tensor) { m_gradients.try_emplace(tensor.unsafeGetTensorImpl()); }

    Kernels& m_kernels;
    std::vector<Entry> m_entries;
    std::unordered_map<const c10::TensorImpl*, at::Tensor> m_gradients;
};

} // namespace gnnscope
