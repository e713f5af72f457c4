// The memory of our own kernels on a GPU.
#include "engine/memory/device.h"
#include "profiling/span_recorder.h"

#include <utility>

namespace gnnscope {
namespace {

class OwnGpuDevice final : public Device {
public:
    OwnGpuDevice(Gpu& gpu, bool reuse) : Device(reuse, &gpu), m_gpu(gpu) {}

    bool isGpu() const override { return true; }
    Gpu* ownGpu() const override { return &m_gpu; }
    void wait() const override { m_gpu.wait(); }
    std::unique_ptr<Scope> enter() override { return std::make_unique<Entered>(*this); }

    Buffer filled(std::int64_t rows, std::int64_t columns, const std::function<void(float*)>& fill) override
    {
        constexpr std::int64_t mostBytesWithoutWaiting = 64 << 10;
        if (m_gathers && rows * columns > 0) {
            return gathered(rows, columns, fill);
        }
        const Buffer staged = m_host->filled(rows, columns, fill);
        Buffer buffer = allocate(rows, columns);
        if (bytesOf(buffer) > mostBytesWithoutWaiting) {
            upload(bytesOf(buffer), [&] { m_gpu.upload(buffer.data(), staged.data(), bytesOf(buffer)); });
        } else {
            preload(buffer.data(), staged.data(), bytesOf(buffer));
        }
        return buffer;
    }

    void uploadTogether(const std::function<void()>& make) override
    {
        m_gathers = true;
        m_numbersInAll = 0;
        try {
            make();
        } catch (...) {
            m_gathers = false;
            sendGathered();
            throw;
        }
        m_gathers = false;
        sendGathered();
        // With some to spare, since batches differ a little.
        m_expectedNumbers = std::max(m_expectedNumbers, m_numbersInAll + (m_numbersInAll / 2));
    }

    void overwrite(const Buffer& buffer, std::span<const float> numbers) override
    {
        m_gpu.upload(buffer.data(), numbers.data(), numbers.size_bytes());
    }

    Buffer onHost(const Buffer& buffer) override
    {
        return m_host->filled(buffer.rows(), buffer.columns(),
                              [&](float* start) { m_gpu.download(start, buffer.data(), bytesOf(buffer)); });
    }

private:
    /// The kernels' scratch then comes from this device's arena, and counts in its peak.
    class Entered final : public Scope {
    public:
        explicit Entered(OwnGpuDevice& device)
            : m_gpu(device.m_gpu), m_before(m_gpu.useAllocator([&device](std::size_t bytes) {
                  const auto owner = std::make_shared<Buffer>(device.allocateBytes(static_cast<std::int64_t>(bytes)));
                  return GpuMemory(owner, owner->data());
              }))
        {
        }
        ~Entered() override { m_gpu.useAllocator(std::move(m_before)); }
        Entered(const Entered&) = delete;
        Entered& operator=(const Entered&) = delete;

    private:
        Gpu& m_gpu;
        GpuAllocator m_before;
    };

    static std::int64_t bytesOf(const Buffer& buffer) { return buffer.count() * std::int64_t{sizeof(float)}; }

    void preload(void* to, const void* from, std::int64_t bytes)
    {
        const Stopwatch stopwatch;
        m_gpu.preload(to, from, bytes);
        uploaded.milliseconds += stopwatch.milliseconds();
        uploaded.bytes += bytes;
    }

    /// A part of one block. The first batch finds out how large that must be, and may take several.
    Buffer gathered(std::int64_t rows, std::int64_t columns, const std::function<void(float*)>& fill)
    {
        constexpr std::int64_t alignment = 32;
        const std::int64_t numbers = ((rows * columns) + alignment - 1) / alignment * alignment;
        if (std::ssize(m_staged) + numbers > m_block.count()) {
            sendGathered();
            m_block = allocate(std::max(m_expectedNumbers, m_numbersInAll + numbers), 1);
        }
        const std::int64_t first = std::ssize(m_staged);
        m_staged.resize(first + numbers);
        m_numbersInAll += numbers;
        fill(&m_staged[first]);
        return m_block.part(first, rows, columns);
    }

    void sendGathered()
    {
        // Letting go of the block matters, since a buffer keeps its device alive.
        const Buffer block = std::exchange(m_block, {});
        preload(block.data(), m_staged.data(), std::ssize(m_staged) * std::int64_t{sizeof(float)});
        m_staged.clear();
    }

    Gpu& m_gpu;
    std::shared_ptr<Device> m_host = makeHostDevice(false);

    // Of uploadTogether().
    bool m_gathers = false;
    Buffer m_block;
    std::vector<float> m_staged;
    std::int64_t m_numbersInAll = 0;
    std::int64_t m_expectedNumbers = 0;
};

} // namespace

std::shared_ptr<Device> makeGpuDevice(Gpu& gpu, bool reuse)
{
    return std::make_shared<OwnGpuDevice>(gpu, reuse);
}

} // namespace gnnscope
