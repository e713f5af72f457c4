// A block's threads as fibers. One runs until it ends, must wait for others, or gives way before an access to
// memory. Then a random one goes on.
#include "support/random.h"

#include <cuda_runtime.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <stdexcept>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, modernize-avoid-c-arrays): the linker's
// names
extern "C" __attribute__((weak)) char __start_shim_shared[];
extern "C" __attribute__((weak)) char __stop_shim_shared[];
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, modernize-avoid-c-arrays)

namespace gnnscope::shim {
namespace {

constexpr unsigned warpLanes = 32;

/// By cp.async. Without a source it fills with zeros.
struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
};

/// The instrumented code of the kernels shares the standard library's inline functions with this file.
bool runsKernelCode = false;

/// For as long as a kernel's thread is in the shim.
class InShim {
public:
    InShim() { runsKernelCode = false; }
    ~InShim() { runsKernelCode = true; }
    InShim(const InShim&) = delete;
    InShim& operator=(const InShim&) = delete;
};

/// What a thread brings to a meeting of its warp, and takes from it.
struct Lane {
    std::uint32_t offered = 0;
    unsigned wanted = 0; ///< the lane that it reads
    std::uint32_t received = 0;
    std::array<float, 4> tile{};
    std::array<float, 2> input{};
    std::array<float, 4> sums{};
    std::array<std::uint32_t, warpLanes> ofAll{};
    std::vector<Copy> copies; ///< under way
};

class Block {
public:
    void run(unsigned threads, const std::function<void()>& kernel)
    {
        std::fill(__start_shim_shared, __stop_shim_shared, static_cast<char>(0xff));
        m_kernel = &kernel;
        m_unstarted = random.permutation(static_cast<int>(threads));
        lanes.resize(threads);
        while (!m_unstarted.empty() || !m_ready.empty()) {
            const std::size_t pick = random.below(static_cast<int>(m_ready.size() + m_unstarted.size()));
            if (pick < m_ready.size()) {
                m_current = std::exchange(m_ready[pick], m_ready.back());
                m_ready.pop_back();
            } else {
                m_current = idleFiber();
            }
            swapcontext(&m_scheduler, &m_current->context);
        }
        if (fault == nullptr && !m_waiting.empty()) {
            fault = "some threads never reached a barrier";
        }
        if (fault != nullptr) {
            m_waiting.clear();
            lanes.clear();
            throw std::runtime_error(std::exchange(fault, nullptr));
        }
    }

    void giveWay()
    {
        m_ready.push_back(m_current);
        pause();
    }

    /// Returns once `count` threads have come with that key. The last of them first does what they came for.
    void meet(std::uint64_t key, std::size_t count, const std::function<void()>& together)
    {
        std::vector<Fiber*>& waiting = m_waiting[key];
        if (waiting.size() + 1 < count) {
            waiting.push_back(m_current);
        } else {
            together();
            m_ready.insert(m_ready.end(), waiting.begin(), waiting.end());
            m_ready.push_back(m_current);
            m_waiting.erase(key);
        }
        pause();
    }

    void meetInWarp(unsigned mask, const std::function<void(Lane*)>& together)
    {
        const std::uint64_t warp = threadIdx.x / warpLanes;
        requireIn(mask, threadIdx.x % warpLanes);
        meet((warp << warpLanes) | mask, std::popcount(mask), [&] { together(&lanes[warp * warpLanes]); });
    }

    void requireIn(unsigned mask, unsigned lane)
    {
        fault = (mask >> lane & 1) == 0 ? "a shuffle names a lane outside its mask" : fault;
    }

    Random random{0, "shim"};
    std::vector<Lane> lanes;
    const char* fault = nullptr;
    int switchesOneIn = 0;
    int accessesLeft = 0; ///< until the next switch

private:
    struct Fiber {
        ucontext_t context{};
        std::vector<char> stack = std::vector<char>(64 << 10);
    };

    void pause()
    {
        const dim3 own = threadIdx;
        swapcontext(&m_current->context, &m_scheduler);
        threadIdx = own;
    }

    Fiber* idleFiber()
    {
        if (!m_idle.empty()) {
            Fiber* fiber = m_idle.back();
            m_idle.pop_back();
            return fiber;
        }
        start(m_fibers.emplace_back());
        return &m_fibers.back();
    }

    static void start(Fiber& fiber)
    {
        getcontext(&fiber.context);
        fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = fiber.stack.size()};
        makecontext(&fiber.context, serve, 0);
    }

    /// A fiber takes one thread after another, so that a kernel without barriers needs no switching.
    static void serve();

    const std::function<void()>* m_kernel = nullptr;
    ucontext_t m_scheduler{};
    std::deque<Fiber> m_fibers;
    Fiber* m_current = nullptr;
    std::vector<int> m_unstarted;
    std::vector<Fiber*> m_ready;
    std::vector<Fiber*> m_idle;
    std::map<std::uint64_t, std::vector<Fiber*>> m_waiting;
};

Block block;

void Block::serve()
{
    while (true) {
        while (!block.m_unstarted.empty()) {
            threadIdx = dim3(block.m_unstarted.back(), 0);
            block.m_unstarted.pop_back();
            runsKernelCode = true;
            (*block.m_kernel)();
            runsKernelCode = false;
            if (!block.lanes[threadIdx.x].copies.empty()) {
                block.fault = "a thread ended while its copies were under way";
            }
        }
        block.m_idle.push_back(block.m_current);
        swapcontext(&block.m_current->context, &block.m_scheduler);
    }
}

/// A tensor core ignores the low bits.
float cutToTf32(float value)
{
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & ~0x1fffU);
}

/// The layout of mma.m16n8k8 in the PTX manual.
void multiplyFragments(Lane* lanes)
{
    for (unsigned lane = 0; lane < warpLanes; ++lane) {
        for (unsigned held = 0; held < 4; ++held) {
            const unsigned row = (lane / 4) + (held / 2 * 8);
            const unsigned column = (lane % 4 * 2) + (held % 2);
            for (unsigned step = 0; step < 8; ++step) {
                lanes[lane].sums[held] +=
                    cutToTf32(lanes[(row % 8 * 4) + (step % 4)].tile[(row / 8) + (step / 4 * 2)]) *
                    cutToTf32(lanes[(column * 4) + (step % 4)].input[step / 4]);
            }
        }
    }
}

} // namespace

void setSeed(std::uint64_t seed)
{
    block.random = {seed, "shim"};
}

void setSwitching(int oneIn)
{
    block.switchesOneIn = oneIn;
}

void beforeAccess()
{
    if (runsKernelCode && block.switchesOneIn > 0 && --block.accessesLeft < 0) {
        const InShim inShim;
        block.accessesLeft = block.random.below(2 * block.switchesOneIn);
        block.giveWay();
    }
}

std::array<std::uint32_t, warpLanes> gatherWarp(unsigned mask, std::uint32_t own)
{
    const InShim inShim;
    Lane& self = block.lanes[threadIdx.x];
    self.offered = own;
    block.meetInWarp(mask, [](Lane* lanes) {
        std::transform(lanes, lanes + warpLanes, lanes->ofAll.begin(), [](const Lane& lane) { return lane.offered; });
        std::for_each(lanes + 1, lanes + warpLanes, [&](Lane& lane) { lane.ofAll = lanes->ofAll; });
    });
    return self.ofAll;
}

/// Its target is poison until the thread has waited.
void startCopy(void* toShared, const void* from, std::size_t bytes, bool present)
{
    const InShim inShim;
    const auto isAligned = [bytes](const void* start) { return reinterpret_cast<std::uintptr_t>(start) % bytes == 0; };
    if (toShared < __start_shim_shared || toShared >= __stop_shim_shared || !isAligned(toShared) || !isAligned(from)) {
        block.fault = "cp.async needs aligned addresses, and a target in shared memory";
    }
    std::memset(toShared, 0xff, bytes);
    block.lanes[threadIdx.x].copies.push_back({toShared, present ? from : nullptr, bytes});
}

void runGrid(unsigned blocksAcross, unsigned blocksDown, unsigned threads, const std::function<void()>& kernel)
{
    for (const unsigned number : block.random.permutation(static_cast<int>(blocksAcross * blocksDown))) {
        blockIdx = dim3(number % blocksAcross, number / blocksAcross);
        block.run(threads, kernel);
    }
}

std::uint32_t shuffle(unsigned mask, std::uint32_t own, int from, int width)
{
    const InShim inShim;
    Lane& self = block.lanes[threadIdx.x];
    self.offered = own;
    self.wanted = (threadIdx.x % warpLanes / width * width) + (from % width);
    block.requireIn(mask, self.wanted);
    block.meetInWarp(mask, [mask](Lane* lanes) {
        for (unsigned left = mask; left != 0; left &= left - 1) {
            Lane& lane = lanes[std::countr_zero(left)];
            lane.received = lanes[lane.wanted].offered;
        }
    });
    return self.received;
}

} // namespace gnnscope::shim

void __syncthreads() // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
{
    using gnnscope::shim::block;
    const gnnscope::shim::InShim inShim;
    block.meet(0, block.lanes.size(), [] {});
}

void awaitCopies()
{
    const gnnscope::shim::InShim inShim;
    for (const auto& [to, from, bytes] : std::exchange(gnnscope::shim::block.lanes[threadIdx.x].copies, {})) {
        from != nullptr ? std::memcpy(to, from, bytes) : std::memset(to, 0, bytes);
    }
}

float roundedToTf32(float value)
{
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isfinite(value) ? gnnscope::shim::cutToTf32(std::bit_cast<float>(bits + 0x1000)) : value;
}

void multiplyOnTensorCores(const std::array<float, 4>& tile, float upper, float lower, std::array<float, 4>& sums)
{
    using gnnscope::shim::block;
    const gnnscope::shim::InShim inShim;
    auto& self = block.lanes[threadIdx.x];
    self.tile = tile;
    self.input = {upper, lower};
    self.sums = sums;
    block.meetInWarp(~0U, gnnscope::shim::multiplyFragments);
    sums = self.sums;
}
