#pragma once

#include "engine/kernels/interface/gpu.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace gnnscope {

enum class Place : std::uint8_t {
    Host,
    OwnGpu,
    TorchGpu, ///< where libtorch's own allocator serves the device, and an arena only counts
};

/// The memory of one variant. While a Scope stands, every tensor that libtorch allocates comes from its arena.
class Arena : public std::enable_shared_from_this<Arena> {
public:
    class Scope {
    public:
        /// Null stands for the host's memory, outside any arena.
        explicit Scope(Arena* arena);
        explicit Scope(Arena& arena) : Scope(&arena) {}
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        static void enter(Arena* arena);

        Arena* m_before;
    };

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
    };

    /// Without `reuse` it allocates as libtorch would, and only counts. Must be owned by a shared_ptr.
    Arena(bool reuse, Place place) : m_reuse(reuse), m_place(place) {}
    ~Arena();
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    static Arena* inScope();
    /// For the start of a tensor's storage.
    static bool isOnOwnGpu(const void* start);

    Place place() const { return m_place; }
    /// Until the device, if there is one, has done all that was asked of it.
    void wait() const;

    Block take(std::size_t bytes);
    void giveBack(Block block);

    /// The most that it held, in use or kept for reuse, since trim().
    std::int64_t peakBytes() const;
    /// What tensors hold now.
    std::int64_t liveBytes();
    /// Returns unused blocks to the system.
    void trim();

    /// All copies to the device so far.
    struct {
        std::int64_t bytes = 0;
        double milliseconds = 0;
    } uploaded;

private:
    void* obtain(std::size_t bytes);
    /// Takes what libtorch's tensors on the device have gained since the last call for its own, or else forgets it.
    void followTorch(bool own);
    void release(Block block);
    void noteChange(std::int64_t bytes);

    bool m_reuse;
    Place m_place;
    std::int64_t m_torchBytes = 0; ///< at the last followTorch()
    mutable std::mutex m_mutex;
    std::multimap<std::size_t, void*> m_unused;
    std::size_t m_heldBytes = 0;
    std::size_t m_peakBytes = 0;
    std::int64_t m_liveBytes = 0;
    std::function<void(std::int64_t)> m_onChange;
};

/// The host's memory for what is no tensor, all freed together.
class HostBlocks {
public:
    explicit HostBlocks(bool onHugePages) : m_arena(onHugePages, Place::Host) {}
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
