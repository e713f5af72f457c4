#include "profiling/span_recorder.h"

#include <algorithm>

namespace gnnscope {

void keepFirstSpans(std::vector<Span>& spans)
{
    constexpr std::size_t mostSpans = 20'000;
    if (spans.size() > mostSpans) {
        std::ranges::stable_sort(spans, {}, &Span::startNs);
        spans.resize(mostSpans);
    }
}

SpanRecorder::SpanRecorder(int threads) : m_threads(threads)
{
    // Enough for a usual pass, so that recording does not allocate.
    constexpr std::size_t usualSpans = 512;
    m_operators.reserve(usualSpans);
    for (ThreadSpans& thread : m_threads) {
        thread.spans.reserve(usualSpans);
    }
}

void SpanRecorder::beginOperator(int operatorIndex)
{
    const std::int64_t now = nowNs();
    endOperator(now);
    m_operators.push_back({.operatorIndex = operatorIndex, .startNs = now});
}

void SpanRecorder::addTask(int thread, std::int64_t startNs)
{
    m_threads[thread].spans.push_back({.operatorIndex = m_operators.back().operatorIndex,
                                       .row = thread,
                                       .startNs = startNs,
                                       .durationNs = nowNs() - startNs});
}

std::vector<Span> SpanRecorder::finish()
{
    endOperator(nowNs());
    std::vector<Span> spans = m_operators;
    for (const ThreadSpans& thread : m_threads) {
        spans.insert(spans.end(), thread.spans.begin(), thread.spans.end());
    }
    for (Span& span : spans) {
        span.startNs -= m_operators.front().startNs;
    }
    return spans;
}

void SpanRecorder::endOperator(std::int64_t endNs)
{
    if (!m_operators.empty()) {
        m_operators.back().durationNs = endNs - m_operators.back().startNs;
    }
}

} // namespace gnnscope
