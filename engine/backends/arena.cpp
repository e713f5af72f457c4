#include "engine/backends/arena.h"

#include "engine/backends/torch_device.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <unordered_map>

namespace gnnscope {
namespace {

constexpr std::size_t hugePage = 2 << 20;

/// Mapped apart from malloc's heap, where the advice would outlive the block and benefit other variants.
void* mapHugePages(std::size_t bytes)
{
    void* mapped = mmap(nullptr, bytes + hugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        throw std::bad_alloc();
    }
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % hugePage;
    char* start = static_cast<char*>(mapped) + lead;
    if (lead > 0) {
        munmap(mapped, lead);
    }
    munmap(start + bytes, hugePage - lead);
#ifdef MADV_HUGEPAGE
    madvise(start, bytes, MADV_HUGEPAGE);
#endif
    return start;
}

/// libtorch's one allocator, which hands each request to the arena in scope.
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
        Arena* arena = current;
        if (arena == nullptr || arena->place() == Place::TorchGpu || bytes == 0) {
            return c10::GetDefaultCPUAllocator()->allocate(bytes);
        }
        const Arena::Block block = arena->take(bytes);
        const std::scoped_lock lock(m_mutex);
        m_loans[block.start] = {.arena = arena->shared_from_this(), .block = block};
        return {block.start, block.start, &deallocate, c10::DeviceType::CPU};
    }

    c10::DeleterFnPtr raw_deleter() const override { return &deallocate; }
    void copy_data(void* to, const void* from, std::size_t bytes) const override { default_copy_data(to, from, bytes); }

    bool isOnOwnGpu(const void* start)
    {
        const std::scoped_lock lock(m_mutex);
        const auto loan = m_loans.find(start);
        return loan != m_loans.end() && loan->second.arena->place() == Place::OwnGpu;
    }

    std::atomic<Arena*> current = nullptr;

private:
    struct Loan {
        std::shared_ptr<Arena> arena;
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
            loan.mapped().arena->giveBack(loan.mapped().block);
        }
    }

    std::mutex m_mutex;
    std::unordered_map<const void*, Loan> m_loans;
};

} // namespace

Arena::Scope::Scope(Arena* arena) : m_before(inScope())
{
    enter(arena);
}

Arena::Scope::~Scope()
{
    enter(m_before);
}

void Arena::Scope::enter(Arena* arena)
{
    Arena* left = ArenaAllocator::instance().current.exchange(arena);
    if (left != arena && left != nullptr) {
        left->followTorch(true);
    }
    if (left != arena && arena != nullptr) {
        arena->followTorch(false);
    }
}

Arena* Arena::inScope()
{
    return ArenaAllocator::instance().current;
}

bool Arena::isOnOwnGpu(const void* start)
{
    return ArenaAllocator::instance().isOnOwnGpu(start);
}

void Arena::wait() const
{
    if (m_place != Place::Host) {
        m_place == Place::OwnGpu ? gpuModule().gpu->wait() : torch_device::wait();
    }
}

void Arena::followTorch(bool own)
{
    if (m_place != Place::TorchGpu) {
        return;
    }
    const torch_device::Bytes held = torch_device::bytesHeld();
    const std::int64_t before = std::exchange(m_torchBytes, held.now);
    if (own) {
        m_peakBytes = std::max<std::size_t>(m_peakBytes, m_liveBytes + held.peak - before);
        m_heldBytes = m_liveBytes += held.now - before;
    }
}

std::int64_t Arena::liveBytes()
{
    followTorch(inScope() == this);
    return m_liveBytes;
}

void* Arena::obtain(std::size_t bytes)
{
    if (m_place == Place::OwnGpu) {
        return gpuModule().gpu->allocate(bytes);
    }
    return m_reuse && bytes >= hugePage ? mapHugePages(bytes) : c10::alloc_cpu(bytes);
}

Arena::~Arena()
{
    trim();
}

Arena::Block Arena::take(std::size_t bytes)
{
    const std::scoped_lock lock(m_mutex);
    const bool huge = m_reuse && bytes >= hugePage;
    // Batches that grow a little at a time would otherwise each leave a block behind.
    const std::size_t step = std::max<std::size_t>(huge ? hugePage : 1, m_reuse ? std::bit_floor(bytes) / 32 : 1);
    const std::size_t size = (bytes + step - 1) / step * step;
    // A much larger block is left for the request that it was made for, which would otherwise need a second one.
    if (const auto fit = m_unused.lower_bound(size); fit != m_unused.end() && fit->first <= size + (size / 2)) {
        const auto unused = m_unused.extract(fit);
        noteChange(static_cast<std::int64_t>(unused.key()));
        return {.start = unused.mapped(), .bytes = unused.key()};
    }
    const Block block{.start = obtain(size), .bytes = size};
    noteChange(static_cast<std::int64_t>(size));
    m_heldBytes += size;
    m_peakBytes = std::max(m_peakBytes, m_heldBytes);
    return block;
}

void Arena::giveBack(Block block)
{
    const std::scoped_lock lock(m_mutex);
    noteChange(-static_cast<std::int64_t>(block.bytes));
    if (m_reuse) {
        // In front of its equals, since the latest block is the likeliest to be in cache.
        m_unused.emplace_hint(m_unused.lower_bound(block.bytes), block.bytes, block.start);
    } else {
        release(block);
    }
}

std::int64_t Arena::peakBytes() const
{
    const std::scoped_lock lock(m_mutex);
    return static_cast<std::int64_t>(m_peakBytes);
}

void Arena::trim()
{
    const std::scoped_lock lock(m_mutex);
    for (const auto& [bytes, start] : m_unused) {
        release({.start = start, .bytes = bytes});
    }
    m_unused.clear();
    m_peakBytes = m_heldBytes;
}

void Arena::noteChange(std::int64_t bytes)
{
    m_liveBytes += bytes;
    if (m_onChange) {
        m_onChange(m_liveBytes);
    }
}

void Arena::release(Block block)
{
    if (m_place == Place::OwnGpu) {
        gpuModule().gpu->release(block.start);
    } else if (m_reuse && block.bytes >= hugePage) {
        munmap(block.start, block.bytes);
    } else {
        c10::free_cpu(block.start);
    }
    m_heldBytes -= block.bytes;
}

HostBlocks::~HostBlocks()
{
    std::ranges::for_each(m_blocks, [this](Arena::Block block) { m_arena.giveBack(block); });
}

} // namespace gnnscope
