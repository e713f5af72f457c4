#pragma once

#include "engine/operators/kernels.h"

#include <unordered_map>

namespace gnnscope {

/// The way back through one batch on our own kernels. A batch's steps depend on its blocks, so they are recorded as
/// they run, where a static graph's are walked by the plan.
class Tape {
public:
    explicit Tape(Kernels& kernels) : m_kernels(kernels) {}

    /// Forgets all before.
    void begin(const Buffers& parameters)
    {
        m_entries.clear();
        m_gradients.clear();
        std::ranges::for_each(parameters, [this](const Buffer& parameter) { follow(parameter); });
    }

    bool follows(const Buffer& buffer) const { return recording && m_gradients.contains(buffer.storage()); }

    /// If any of the inputs is followed, so is the result, and `backward` will get its gradient.
    void record(const Buffer& result, const Buffers& inputs, std::function<void(const Buffer&)> backward)
    {
        if (std::ranges::any_of(inputs, [this](const Buffer& input) { return follows(input); })) {
            follow(result);
            m_entries.push_back({result, std::move(backward)});
        }
    }

    void mark(std::function<void()> action)
    {
        m_entries.push_back({{}, [action = std::move(action)](const Buffer&) { action(); }});
    }

    /// Adds to the buffer's gradient, if it is followed. What is given is never changed.
    void give(const Buffer& buffer, const Buffer& gradient)
    {
        if (follows(buffer) && gradient.defined()) {
            Buffer& total = m_gradients[buffer.storage()];
            total = total.defined() ? m_kernels.combined(Arithmetic::Add, total, gradient) : gradient;
        }
    }

    void runBackward()
    {
        for (; !m_entries.empty(); m_entries.pop_back()) {
            const Entry& entry = m_entries.back();
            if (const Buffer gradient = takeGradient(entry.result); gradient.defined() || !entry.result.defined()) {
                entry.backward(gradient);
            }
        }
    }

    /// Undefined if none has reached it.
    Buffer takeGradient(const Buffer& buffer)
    {
        const auto found = m_gradients.extract(buffer.storage());
        return found.empty() ? Buffer() : found.mapped();
    }

    bool recording = false;

private:
    struct Entry {
        Buffer result; ///< kept, since its address is its key
        std::function<void(const Buffer&)> backward;
    };

    void follow(const Buffer& buffer) { m_gradients.try_emplace(buffer.storage()); }

    Kernels& m_kernels;
    std::vector<Entry> m_entries;
    std::unordered_map<const Buffer::Storage*, Buffer> m_gradients;
};

} // namespace gnnscope
