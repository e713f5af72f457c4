#pragma once

#include "engine/memory/arena.h"
#include "engine/memory/buffer.h"

#include <algorithm>

namespace gnnscope {

/// Where one variant's buffers lie, with the arena that they come from. Each buffer keeps its device alive.
class Device : public std::enable_shared_from_this<Device> {
public:
    struct Scope {
        virtual ~Scope() = default;
    };

    virtual ~Device() = default;

    virtual bool isGpu() const = 0;
    /// Null unless our own GPU kernels work on its buffers.
    virtual Gpu* ownGpu() const { return nullptr; }
    /// Until it has done all that was asked of it.
    virtual void wait() const {}
    /// While the result lives, what a library or a GPU's kernel allocates counts for this device.
    [[nodiscard]] virtual std::unique_ptr<Scope> enter() { return nullptr; }

    /// Its numbers are not set.
    virtual Buffer allocate(std::int64_t rows, std::int64_t columns);
    /// `fill` writes the numbers in the host's memory.
    virtual Buffer filled(std::int64_t rows, std::int64_t columns, const std::function<void(float*)>& fill) = 0;
    /// A weight, or one of the optimizer's moments for it. Only a `trained` one gets gradients.
    virtual Buffer parameter(std::span<const float> numbers, const ParameterShape& shape, bool trained);
    virtual void overwrite(const Buffer& buffer, std::span<const float> numbers) = 0;
    virtual Buffer onHost(const Buffer& buffer) = 0;
    virtual Buffer slice(const Buffer& buffer, std::int64_t firstRow, std::int64_t rows);

    /// Our own GPU's arrays that `make` fills go up in one copy, and nothing waits for it. `make` must start no kernel.
    virtual void uploadTogether(const std::function<void()>& make) { make(); }

    Buffer allocateAs(NumberFormat format, std::int64_t rows, std::int64_t columns);
    /// Not defined if the other is not.
    Buffer allocateLike(const Buffer& other);
    Buffer allocateBytes(std::int64_t bytes) { return allocate(floatsFor(bytes), 1); }
    Buffer copyIn(std::span<const float> numbers, std::int64_t rows, std::int64_t columns);
    /// The caller's numbers, which lie on this device and outlive the result.
    Buffer borrow(Matrix matrix);

    /// An array for a kernel, with the items converted to `Stored`. Items of four bytes get a row each.
    template <class Stored, class Items>
    Buffer store(const Items& items)
    {
        return filled(floatsFor(std::ssize(items) * sizeof(Stored)), 1, [&](void* start) {
            std::ranges::transform(items, static_cast<Stored*>(start),
                                   [](auto item) { return static_cast<Stored>(item); });
        });
    }

    Arena& arena() { return m_arena; }
    /// What its buffers hold now.
    virtual std::int64_t liveBytes() { return m_arena.liveBytes(); }

    /// All copies to the device so far.
    struct {
        std::int64_t bytes = 0;
        double milliseconds = 0;
    } uploaded;

protected:
    Device(bool reuse, Gpu* gpu) : m_arena(reuse, gpu) {}

    /// Times one copy to the device, apart from the work before it.
    void upload(std::int64_t bytes, const std::function<void()>& copy);

private:
    static std::int64_t floatsFor(std::int64_t bytes) { return (bytes + 3) / 4; }

    Arena m_arena;
};

/// With `reuse`, freed buffers are kept for later ones.
std::shared_ptr<Device> makeHostDevice(bool reuse);
/// The GPU must outlive it.
std::shared_ptr<Device> makeGpuDevice(Gpu& gpu, bool reuse);

} // namespace gnnscope
