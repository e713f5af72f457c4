#include "engine/memory/device.h"

#include "profiling/span_recorder.h"

#include <bit>

namespace gnnscope {

namespace {

struct ArenaStorage final : Buffer::Storage {
    ~ArenaStorage() override
    {
        if (block.start != nullptr) {
            device->arena().giveBack(block);
        }
    }

    Arena::Block block;
};

class HostDevice final : public Device {
public:
    explicit HostDevice(bool reuse) : Device(reuse, nullptr) {}

    bool isGpu() const override { return false; }

    Buffer filled(std::int64_t rows, std::int64_t columns, const std::function<void(float*)>& fill) override
    {
        Buffer buffer = allocate(rows, columns);
        fill(buffer.data());
        return buffer;
    }

    void overwrite(const Buffer& buffer, std::span<const float> numbers) override
    {
        std::ranges::copy(numbers, buffer.data());
    }

    Buffer onHost(const Buffer& buffer) override
    {
        if (buffer.format() == NumberFormat::Float32) {
            return buffer;
        }
        // A bfloat16 is the upper half of a float32.
        Buffer widened = allocate(buffer.rows(), buffer.columns());
        std::ranges::transform(std::span(buffer.as<std::uint16_t>(), buffer.count()), widened.data(),
                               [](std::uint32_t half) { return std::bit_cast<float>(half << 16); });
        return widened;
    }
};

} // namespace

Buffer Device::allocate(std::int64_t rows, std::int64_t columns)
{
    auto storage = std::make_shared<ArenaStorage>();
    storage->device = shared_from_this();
    if (rows * columns > 0) {
        storage->block = m_arena.take(rows * columns * sizeof(float));
    }
    storage->matrix = {static_cast<float*>(storage->block.start), rows, columns};
    return Buffer(std::move(storage));
}

Buffer Device::parameter(std::span<const float> numbers, const ParameterShape& shape, bool /*trained*/)
{
    using Role = ParameterShape::Role;
    const std::int64_t rows =
        shape.role == Role::Weight || shape.role == Role::Matrix || shape.per != WeightsPer::Model ? shape.rows : 1;
    return copyIn(numbers, rows, std::ssize(numbers) / rows);
}

Buffer Device::slice(const Buffer& buffer, std::int64_t firstRow, std::int64_t rows)
{
    return buffer.viewedAs(out(buffer).someRows(firstRow, rows));
}

Buffer Device::allocateAs(NumberFormat format, std::int64_t rows, std::int64_t columns)
{
    const Buffer room = allocate(rows, roomOf(columns, format));
    return format == NumberFormat::Float32 ? room : room.viewedAs({room.data(), rows, columns, format});
}

Buffer Device::allocateLike(const Buffer& other)
{
    return other.defined() ? allocateAs(other.format(), other.rows(), other.columns()) : Buffer();
}

Buffer Device::copyIn(std::span<const float> numbers, std::int64_t rows, std::int64_t columns)
{
    return filled(rows, columns, [&](float* start) { std::ranges::copy(numbers.first(rows * columns), start); });
}

Buffer Device::borrow(Matrix matrix)
{
    auto storage = std::make_shared<Buffer::Storage>();
    storage->device = shared_from_this();
    storage->matrix = matrix;
    return Buffer(std::move(storage));
}

void Device::upload(std::int64_t bytes, const std::function<void()>& copy)
{
    wait();
    const Stopwatch stopwatch;
    copy();
    wait();
    uploaded.milliseconds += stopwatch.milliseconds();
    uploaded.bytes += bytes;
}

std::shared_ptr<Device> makeHostDevice(bool reuse)
{
    return std::make_shared<HostDevice>(reuse);
}

} // namespace gnnscope
