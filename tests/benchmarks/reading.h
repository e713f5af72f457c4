#pragma once

namespace gnnscope {

/// Target: a plain edge list becomes a graph at 150 MB/s on two threads, and one of ten times the size takes at most
/// thirteen times the time and memory.
bool readingBenchmark();

} // namespace gnnscope
