#pragma once

// Small kernels, each with a fault that the shim must show, or without it. Each returns how many results are wrong.
namespace gnnscope::shim {

/// 64 threads add to one counter.
int lostUpdates(bool atomically);
/// Each thread reads what it has copied into shared memory with cp.async.
int unarrivedCopies(bool waitsFirst);

} // namespace gnnscope::shim
