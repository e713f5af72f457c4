#include "engine/runtime/streams/stream_kernels.h"

#include <numeric>

namespace gnnscope {

void StreamKernels::beginBatch(const PassTools& tools)
{
    attach(tools, calls);
    m_onDevice.clear();
    m_owned.clear();
}

const void* StreamKernels::place(const void* start, std::size_t bytes)
{
    if (calls.gpu == nullptr) {
        return start;
    }
    void* onDevice = m_onDevice.emplace_back(calls.device.allocateBytes(static_cast<std::int64_t>(bytes))).data();
    m_preloads ? calls.gpu->preload(onDevice, start, bytes) : calls.gpu->upload(onDevice, start, bytes);
    return onDevice;
}

Buffer StreamKernels::summedBy(const Buffer& gradient, std::span<const NodeId> index, std::int64_t rows)
{
    // Sorted by counting, so that each row has one owner: no atomics, and the same sums every time.
    std::vector<EdgeIndex> offsets(rows + 2);
    for (const NodeId row : index) {
        ++offsets[row + 2];
    }
    std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<NodeId> takers(index.size());
    for (NodeId taker = 0; taker < std::ssize(index); ++taker) {
        takers[offsets[index[taker] + 1]++] = taker;
    }
    Buffer result = calls.device.allocate(rows, gradient.columns());
    calls->aggregateSum({kept(std::move(offsets)), kept(std::move(takers))}, in(gradient), {}, out(result));
    return result;
}

TimeEncoder StreamKernels::encoderOf(const EncoderBuffers& buffers)
{
    TimeEncoder encoder{buffers.frequencies.data(), buffers.phases.data(), buffers.phases.count()};
    if (buffers.table == nullptr) {
        return encoder;
    }
    if (!buffers.table->defined()) {
        std::vector<double> ages(timeTableRange + 1);
        std::iota(ages.begin(), ages.end(), 0);
        *buffers.table = calls.device.allocate(std::ssize(ages), encoder.width);
        calls->encodeTimes(kept(std::move(ages)), encoder, out(*buffers.table));
    }
    encoder.table = in(*buffers.table);
    return encoder;
}

std::pair<Buffer, Buffer> StreamKernels::encoderGradients(const Buffer& terms)
{
    const Buffer sums = calls.sumsOfColumns(terms);
    const std::int64_t width = terms.columns() / 2;
    return {sums.part(0, 1, width), sums.part(width, 1, width)};
}

} // namespace gnnscope
