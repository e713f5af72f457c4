#pragma once

#include "engine/runtime/streams/stream_runner.h"
#include "engine/runtime/variant_kernels.h"

namespace gnnscope {

/// Our own kernels, with what one batch of events needs beside them.
class StreamKernels {
public:
    StreamKernels(Device& device, const Problem& problem, const Tuning& tuning)
        : calls(kernelsFor(device, tuning, problem.threads)), m_preloads(tuning.stream.preload)
    {
    }

    void beginBatch(const PassTools& tools);

    /// The items where the kernels can read them, for as long as they live and the batch lasts.
    template <class Items>
    const typename Items::value_type* placed(const Items& items)
    {
        using Item = typename Items::value_type;
        return static_cast<const Item*>(place(items.data(), items.size() * sizeof(Item)));
    }

    /// Likewise, of items that would not live so long.
    template <class Item>
    const Item* kept(std::vector<Item> items)
    {
        const auto owned = std::make_shared<const std::vector<Item>>(std::move(items));
        m_owned.push_back(owned);
        return placed(*owned);
    }

    /// The backward pass of a gather: `rows` rows, each the sum of those that the index took from it.
    Buffer summedBy(const Buffer& gradient, std::span<const NodeId> index, std::int64_t rows);

    /// Fills the time table if there is to be one.
    TimeEncoder encoderOf(const EncoderBuffers& buffers);
    /// Of the frequencies and of the phases. `terms` is as the encoder's kernels give it.
    std::pair<Buffer, Buffer> encoderGradients(const Buffer& terms);

    Kernels calls;

private:
    const void* place(const void* start, std::size_t bytes);

    bool m_preloads;
    Buffers m_onDevice;
    std::vector<std::shared_ptr<const void>> m_owned;
};

/// A step's backward pass, from its result's gradient.
using WayBack = std::function<StepGradients(const Buffer& gradient)>;

/// The result of a step with a folding, and its way back.
std::pair<Buffer, WayBack> attendFolded(StreamKernels& kernels, const Step& step, const StepInputs& inputs,
                                        std::vector<IndexedRows> parts, const EncoderBuffers& encoder,
                                        const BlockRows& block);

} // namespace gnnscope
