#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace gnnscope {

/// The memory of one variant. While a Scope stands, every tensor that libtorch allocates comes from its arena.
class Arena : public std::enable_shared_from_this<Arena> {
public:
    class Scope {
    public:
        explicit Scope(Arena& arena);
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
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
    explicit Arena(bool reuse) : m_reuse(reuse) {}
    ~Arena();
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    Block take(std::size_t bytes);
    void giveBack(Block block);

    /// The most that it held, in use or kept for reuse, since trim().
    std::int64_t peakBytes() const;
    /// What tensors hold now.
    std::int64_t liveBytes() const { return m_liveBytes; }
    /// Returns unused blocks to the system.
    void trim();

private:
    void release(Block block);
    void noteChange(std::int64_t bytes);

    bool m_reuse;
    mutable std::mutex m_mutex;
    std::multimap<std::size_t, void*> m_unused;
    std::size_t m_heldBytes = 0;
    std::size_t m_peakBytes = 0;
    std::int64_t m_liveBytes = 0;
    std::function<void(std::int64_t)> m_onChange;
};

} // namespace gnnscope
