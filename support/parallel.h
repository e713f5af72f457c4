#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace gnnscope {

/// Calls `run(0)` to `run(count - 1)` on at most `threads` threads, the caller's among them. For work outside the timed
/// rounds: its threads end with it, so none is left spinning.
template <class Run>
void parallelFor(int count, int threads, const Run& run)
{
    std::atomic<int> next = 0;
    const auto work = [&] {
        for (int index = next++; index < count; index = next++) {
            run(index);
        }
    };
    std::vector<std::future<void>> helpers;
    for (int helper = 1; helper < std::min(count, threads); ++helper) {
        helpers.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& helper : helpers) {
        helper.get();
    }
}

} // namespace gnnscope
