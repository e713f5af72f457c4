#pragma once

#include <array>
#include <cstdint>
#include <functional>

namespace gnnscope::shim {

// For tests.

/// Of the order in which blocks and threads run.
void setSeed(std::uint64_t seed);
void setMemoryBytes(std::size_t bytes);
std::size_t allocatedBytes();
/// As on a GPU, a launch only joins a queue. That runs when something waits for the device.
std::size_t queuedLaunches();
/// A kernel's thread then gives way to another before one in so many of its accesses to memory. 0 for never.
void setSwitching(int oneIn);

/// What the host and the kernels have done.
struct Counts {
    int launches = 0; ///< of kernels, each by itself
    int replays = 0;
    int uploads = 0;
    int waits = 0; ///< for a device that had work, by any call
    std::size_t downloadedBytes = 0;
    int atomicAdds = 0;
};
inline Counts counts;

// For the stand-in headers.

void beforeAccess();
struct Stream;
/// False for the default stream while another is being captured.
bool enqueue(Stream* stream, std::function<void()> launch);
/// Throws std::runtime_error if threads are left waiting for others that never come.
void runGrid(unsigned blocksAcross, unsigned blocksDown, unsigned threads, const std::function<void()>& kernel);
std::uint32_t shuffle(unsigned mask, std::uint32_t own, int from, int width);
/// What each lane of a whole warp has.
std::array<std::uint32_t, 32> gatherWarp(unsigned mask, std::uint32_t own);
void startCopy(void* toShared, const void* from, std::size_t bytes, bool present);

} // namespace gnnscope::shim
