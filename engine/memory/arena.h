#pragma once

#include "engine/kernels/interface/gpu.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace gnnscope {

class Gpu;

/// The memory of one variant, on the host or on a GPU, and the count of it.
class Arena {
public:
    /// While it stands, it hears the live bytes after each change.
    class Watch {
    public:
        Watch(Arena& arena, std::function<void(std::int64_t)> onChange) : m_arena(arena)
        {
            arena.m_onChange = std::move(onChange);
        }
        ~Watch() { m_arena.m_onChange = nullptr; }
        Watch(const Watch&) = delete;
        Watch& operator=(const Watch&) = delete;

    private:
        Arena& m_arena;
    };

    struct Block {
        void* start = nullptr;
        std::size_t bytes = 0;

        auto operator<=>(const Block&) const = default;
    };

    /// Without `reuse` it frees each block at once, and only counts. Without a GPU, the blocks are the host's.
    Arena(bool reuse, Gpu* gpu) : m_reuse(reuse), m_gpu(gpu) {}
    ~Arena();
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    Block take(std::size_t bytes);
    void giveBack(Block block);
    /// Counts memory that a library allocated itself: how much more it holds now, and how much more at the most.
    void countElsewhere(std::int64_t gained, std::int64_t mostGained);

    /// The most that it held, in use or kept for reuse, since trim().
    std::int64_t peakBytes() const;
    /// What is in use now.
    std::int64_t liveBytes() const { return m_liveBytes; }
    /// In ascending order.
    std::vector<Block> unusedBlocks() const;
    /// Returns unused blocks to the system.
    void trim();

private:
    void* obtain(std::size_t bytes);
    void release(Block block);
    void noteChange(std::int64_t bytes);

    bool m_reuse;
    Gpu* m_gpu;
    mutable std::mutex m_mutex;
    std::multimap<std::size_t, void*> m_unused;
    std::size_t m_heldBytes = 0;
    std::size_t m_peakBytes = 0;
    std::int64_t m_liveBytes = 0;
    std::function<void(std::int64_t)> m_onChange;
};

/// The host's memory for what is no Buffer, all freed together.
class HostBlocks {
public:
    explicit HostBlocks(bool onHugePages) : m_arena(onHugePages, nullptr) {}
    ~HostBlocks();
    HostBlocks(const HostBlocks&) = delete;
    HostBlocks& operator=(const HostBlocks&) = delete;

    std::function<void*(std::size_t)> allocator()
    {
        return [this](std::size_t bytes) { return m_blocks.emplace_back(m_arena.take(bytes)).start; };
    }
    std::int64_t bytes() const { return m_arena.peakBytes(); }

private:
    Arena m_arena;
    std::vector<Arena::Block> m_blocks;
};

} // namespace gnnscope
