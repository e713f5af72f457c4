#include "engine/baselines/allocator.h"

#include <atomic>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <mutex>
#include <unordered_map>

namespace gnnscope {
namespace {

/// libtorch's one allocator, which hands each request to the arena of the device that was entered.
class ArenaAllocator final : public c10::Allocator {
public:
    static ArenaAllocator& instance()
    {
        // Never destroyed, because libtorch frees some tensors while the process exits.
        static ArenaAllocator& installed = *[] {
            auto* allocator = new ArenaAllocator;
            c10::SetCPUAllocator(allocator, 1);
            return allocator;
        }();
        return installed;
    }

    c10::DataPtr allocate(std::size_t bytes) override
    {
        Device* device = current;
        if (device == nullptr || device->isGpu() || bytes == 0) {
            return c10::GetDefaultCPUAllocator()->allocate(bytes);
        }
        const Arena::Block block = device->arena().take(bytes);
        const std::scoped_lock lock(m_mutex);
        m_loans[block.start] = {.device = device->shared_from_this(), .block = block};
        return {block.start, block.start, &deallocate, c10::DeviceType::CPU};
    }

    c10::DeleterFnPtr raw_deleter() const override { return &deallocate; }
    void copy_data(void* to, const void* from, std::size_t bytes) const override { default_copy_data(to, from, bytes); }

    std::atomic<Device*> current = nullptr;

private:
    struct Loan {
        std::shared_ptr<Device> device;
        Arena::Block block;
    };

    static void deallocate(void* start)
    {
        std::unique_lock lock(instance().m_mutex);
        const auto loan = instance().m_loans.extract(start);
        lock.unlock();
        if (loan.empty()) {
            c10::free_cpu(start);
        } else {
            loan.mapped().device->arena().giveBack(loan.mapped().block);
        }
    }

    std::mutex m_mutex;
    std::unordered_map<const void*, Loan> m_loans;
};

} // namespace

Device* routeAllocationsTo(Device* device)
{
    return ArenaAllocator::instance().current.exchange(device);
}

Device* enteredDevice()
{
    return ArenaAllocator::instance().current;
}

} // namespace gnnscope
