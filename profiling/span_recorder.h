#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace gnnscope {

class Stopwatch {
public:
    std::int64_t nanoseconds() const { return std::chrono::nanoseconds(Clock::now() - m_start).count(); }
    double milliseconds() const { return static_cast<double>(nanoseconds()) / 1e6; }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point m_start = Clock::now();
};

struct Span {
    /// The row of the spans that cover a whole operator. Threads have the rows from 0.
    static constexpr int operatorRow = -1;

    int operatorIndex = 0; ///< into the run's operators
    int row = operatorRow;
    std::int64_t startNs = 0;
    std::int64_t durationNs = 0;
};

/// Of a long pass, a timeline keeps the start.
void keepFirstSpans(std::vector<Span>& spans);

/// Records one pass. The calling thread marks where operators begin; each thread of a kernel adds its own tasks to
/// its own list, so nothing is locked.
class SpanRecorder {
public:
    explicit SpanRecorder(int threads);

    std::int64_t nowNs() const { return m_clock.nanoseconds(); }

    /// Ends the operator before, if any.
    void beginOperator(int operatorIndex);
    /// A task of the current operator that ends now.
    void addTask(int thread, std::int64_t startNs);
    /// All spans, with times counted from the start of the first operator.
    std::vector<Span> finish();

private:
    struct alignas(64) ThreadSpans {
        std::vector<Span> spans;
    };

    void endOperator(std::int64_t endNs);

    Stopwatch m_clock;
    std::vector<Span> m_operators;
    std::vector<ThreadSpans> m_threads;
};

} // namespace gnnscope
