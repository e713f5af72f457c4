#pragma once

#include "app/compare/preparation.h"
#include "engine/frameworks/framework_program.h"
#include "engine/reference/checker.h"
#include "profiling/records.h"

#include <cmath>
#include <functional>
#include <memory>
#include <vector>

namespace gnnscope {

/// One variant of one problem: prepared, checked and warm, so that it can enter any number of comparisons.
class Contestant {
public:
    /// Is told "Checking" and "Warming up", as each begins.
    using OnStage = std::function<void(std::string_view)>;

    /// A fault of the variant alone, such as lack of memory, ends up in record().failure.
    Contestant(const Problem& problem, const Variant& variant, const OtherPrograms& others, Checker& checker,
               const Cancellation& cancellation, const OnStage& onStage);

    /// All that is known of it outside the rounds. Its time is that of the warm-up, unpaired.
    const Run& record() const { return m_record; }

    /// Of a whole pass in the warm-up, which for a search has every source.
    double passMs() const { return m_passMs; }

    /// Does some of the calls below, unless it has failed. A fault among them, as when a rank dies, fails it. Returns
    /// whether it still stands.
    bool attempt(const std::function<void()>& calls);

    /// One round's sample in milliseconds. A short pass is repeated, and the median taken.
    double sample();

    /// One pass that records spans. The operators' times become the medians of all since forgetPasses().
    void recordSpans();
    /// Before a new comparison.
    void forgetPasses();
    /// One pass that follows memory, page faults and processor time.
    void recordResources();
    /// Passes under the hardware's counters, where there are any.
    void readCounters();
    // These do nothing where the result would be the same as before.
    void simulateCaches(const std::vector<CacheLevel>& levels);
    void replayFeatureCaches();
    void scoreLoadedWeights();

    /// The model's output at the first weights, in the file's node order.
    std::vector<float> output();
    /// Of the first training step, without dropout. Zero for a parameter that is not trained.
    Weights gradients();

private:
    void prepare(const OtherPrograms& others);
    void check(Checker& checker, const OtherPrograms& others);
    FloatTable outputOf(Program& program) const;
    bool onGpu() const { return m_variant.backend().onGpu || m_variant.tuning().gpu; }
    void warmUp();
    PassResult runPass();
    double timePass() { return runPass().milliseconds; }

    const Problem& m_problem;
    Variant m_variant;
    const Cancellation& m_cancellation;
    std::unique_ptr<Program> m_program;
    std::vector<std::vector<Span>> m_spanPasses;
    std::vector<PassResult> m_samples;
    std::optional<std::vector<CacheLevel>> m_simulated;
    double m_passMs = HUGE_VAL;
    Run m_record;
};

} // namespace gnnscope
