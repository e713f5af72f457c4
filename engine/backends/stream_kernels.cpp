#include "engine/backends/stream_kernels.h"

#include <numeric>

namespace gnnscope {

void StreamKernels::beginBatch(const PassTools& tools, const Tensors& parameters)
{
    calls.cpu.context.spans = tools.spans;
    calls.cpu.context.simulator = tools.simulator;
    tape.begin(parameters);
    m_onDevice.clear();
    m_owned.clear();
}

const void* StreamKernels::place(const void* start, std::size_t bytes)
{
    if (calls.gpu == nullptr) {
        return start;
    }
    void* onDevice = m_onDevice.emplace_back(at::empty({static_cast<std::int64_t>(bytes)}, at::kByte)).data_ptr();
    m_preloads ? calls.gpu->preload(onDevice, start, bytes) : calls.gpu->upload(onDevice, start, bytes);
    return onDevice;
}

at::Tensor StreamKernels::zeros(std::int64_t rows, std::int64_t width)
{
    at::Tensor result = newMatrix(rows, width);
    calls->fillWithZeros(out(result));
    return result;
}

at::Tensor StreamKernels::summedBy(const at::Tensor& gradient, std::span<const NodeId> index, std::int64_t rows)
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
    at::Tensor result = newMatrix(rows, gradient.size(1));
    calls->aggregateSum({kept(std::move(offsets)), kept(std::move(takers))}, in(gradient), {}, out(result));
    return result;
}

TimeEncoder StreamKernels::encoderOf(const EncoderTensors& tensors)
{
    TimeEncoder encoder{numbersOf(tensors.frequencies), numbersOf(tensors.phases), tensors.phases.numel()};
    if (tensors.table == nullptr) {
        return encoder;
    }
    if (!tensors.table->defined()) {
        std::vector<double> ages(timeTableRange + 1);
        std::iota(ages.begin(), ages.end(), 0);
        *tensors.table = newMatrix(std::ssize(ages), encoder.width);
        calls->encodeTimes(kept(std::move(ages)), encoder, out(*tensors.table));
    }
    encoder.table = in(*tensors.table);
    return encoder;
}

void StreamKernels::giveEncoderGradients(const EncoderTensors& tensors, const at::Tensor& terms)
{
    const at::Tensor sums = calls.sumsOfColumns(terms, {});
    const std::int64_t width = tensors.phases.numel();
    tape.give(tensors.frequencies, sums.narrow(0, 0, width));
    tape.give(tensors.phases, sums.narrow(0, width, width));
}

} // namespace gnnscope
