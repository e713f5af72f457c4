#include "engine/memory/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace gnnscope {
namespace {

constexpr std::size_t hugePage = 2 << 20;
constexpr std::align_val_t cacheLine{64};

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

} // namespace

void Arena::countElsewhere(std::int64_t gained, std::int64_t mostGained)
{
    m_peakBytes = std::max<std::size_t>(m_peakBytes, m_liveBytes + mostGained);
    m_liveBytes += gained;
    m_heldBytes = m_liveBytes;
}

void* Arena::obtain(std::size_t bytes)
{
    if (m_gpu != nullptr) {
        return m_gpu->allocate(bytes);
    }
    return m_reuse && bytes >= hugePage ? mapHugePages(bytes) : ::operator new(bytes, cacheLine);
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

std::vector<Arena::Block> Arena::unusedBlocks() const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<Block> blocks;
    blocks.reserve(m_unused.size());
    for (const auto& [bytes, start] : m_unused) {
        blocks.push_back({start, bytes});
    }
    std::ranges::sort(blocks);
    return blocks;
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
    if (m_gpu != nullptr) {
        m_gpu->release(block.start);
    } else if (m_reuse && block.bytes >= hugePage) {
        munmap(block.start, block.bytes);
    } else {
        ::operator delete(block.start, cacheLine);
    }
    m_heldBytes -= block.bytes;
}

HostBlocks::~HostBlocks()
{
    std::ranges::for_each(m_blocks, [this](Arena::Block block) { m_arena.giveBack(block); });
}

} // namespace gnnscope
