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

// For the stand-in headers.

void enqueue(std::function<void()> launch);
/// Throws std::runtime_error if threads are left waiting for others that never come.
void runGrid(unsigned blocksAcross, unsigned blocksDown, unsigned threads, const std::function<void()>& kernel);
std::uint32_t shuffle(unsigned mask, std::uint32_t own, int from, int width);

} // namespace gnnscope::shim
