#pragma once

#include "engine/frameworks/framework_program.h"
#include "engine/reference/checker.h"
#include "profiling/records.h"

#include <memory>
#include <vector>

namespace gnnscope {

/// One variant of one problem: prepared, checked and warm, so that it can enter any number of comparisons.
class Contestant {
public:
    /// A fault of the variant alone, such as lack of memory, ends up in record().failure.
    Contestant(const Problem& problem, const Variant& variant, const Pythons& pythons, Checker& checker,
               const Cancellation& cancellation);

    /// All that is known of it outside the rounds. Its time is that of the warm-up, unpaired.
    const Run& record() const { return m_record; }

    /// One round's sample in milliseconds. A short pass is repeated, and the median taken.
    double sample();

    /// One pass that records spans. The operators' times become the medians of all since forgetSpans().
    void recordSpans();
    void forgetSpans() { m_spanPasses.clear(); }
    /// One pass that follows memory, page faults and processor time.
    void recordResources();
    /// Does nothing the second time, since the result would be the same.
    void simulateCaches();

    /// The model's output at the first weights, in the file's node order.
    std::vector<float> output();
    /// Of the first training step, without dropout. Zero for a parameter that is not trained.
    Weights gradients();

private:
    void prepare(const Pythons& pythons, Checker& checker);
    void describeWork();
    void warmUp();
    double timePass();

    const Problem& m_problem;
    Variant m_variant;
    const Cancellation& m_cancellation;
    std::unique_ptr<Program> m_program;
    std::vector<std::vector<Span>> m_spanPasses;
    Run m_record;
};

} // namespace gnnscope
