#pragma once

#include "engine/memory/arena.h"
#include "tests/benchmarks/measuring.h"

// For benchmarks that call a kernel alone.

namespace gnnscope::benchmark {

/// The second program's speed-up over the first.
inline double duel(const std::function<double()>& first, const std::function<double()>& second)
{
    return speedupIn(race({first, second}, 21), 1);
}

inline std::function<double()> timed(std::function<void()> work)
{
    return [work = std::move(work)] {
        const Stopwatch clock;
        work();
        return clock.milliseconds();
    };
}

/// An input and an output of width 128, on huge pages as a pass has them.
struct Operands {
    static constexpr std::int64_t width = 128;

    explicit Operands(std::int64_t rows) : input(filled(rows)), output(filled(rows)) {}

    Matrix filled(std::int64_t rows)
    {
        auto* numbers = static_cast<float*>(memory.allocator()(rows * width * sizeof(float)));
        std::fill_n(numbers, rows * width, 0.01F);
        return {numbers, rows, width};
    }
    static ConstMatrix read(Matrix matrix) { return {matrix.data, matrix.rows, matrix.columns}; }

    HostBlocks memory{true};
    Matrix input;
    Matrix output;
};

} // namespace gnnscope::benchmark
