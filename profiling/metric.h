#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gnnscope {

enum class Source : std::uint8_t {
    Measured,
    Counted, ///< exact, from the data
    Simulated,
    Estimated,
};

enum class Unit : std::uint8_t { Milliseconds, Bytes, Share, Ratio, Count, Flops, GigaflopsPerSecond, Runs, Number };

/// The one description of a kind of number. Tables, charts, JSON and reports all read it.
struct Metric {
    std::string_view key; ///< stored, and used by scripts: never rename one
    std::string_view label;
    Unit unit;
    Source source;
    std::string_view explanation;
};

namespace metric {

inline constexpr Metric medianTime{"time.median_ms", "Time", Unit::Milliseconds, Source::Measured,
                                   "The median time of one forward pass or one training step, with nothing recorded."};
inline constexpr Metric noise{"time.noise", "Noise", Unit::Share, Source::Measured,
                              "Half the distance between the quartiles of the samples, over their median."};
inline constexpr Metric warmUpTime{"time.warmup_ms", "First pass", Unit::Milliseconds, Source::Measured,
                                   "The first warm-up pass, which also gets its buffers. It is in no other figure."};
inline constexpr Metric prepareTime{
    "prepare.ms", "Preparation", Unit::Milliseconds, Source::Measured,
    "Done once: reordering, normalizing the edges and copying the inputs. It holds none of the model's arithmetic."};
inline constexpr Metric breakEven{"prepare.break_even_runs", "Pays off after", Unit::Runs, Source::Estimated,
                                  "Preparation beyond the baseline's, over the time saved in each pass."};
inline constexpr Metric peakMemory{"memory.peak_bytes", "Peak memory", Unit::Bytes, Source::Measured,
                                   "The most that the variant held: inputs, weights and temporaries. For PyG and DGL "
                                   "it is resident memory beyond that of their imports."};
inline constexpr Metric pageFaults{"memory.page_faults", "Page faults", Unit::Count, Source::Measured,
                                   "Pages that the operating system had to supply during one pass."};
inline constexpr Metric operatorTime{"operator.ms", "Operator time", Unit::Milliseconds, Source::Measured,
                                     "The median time of one operator, over passes of their own that record spans."};
inline constexpr Metric flops{"work.flops", "Arithmetic", Unit::Flops, Source::Counted,
                              "Floating-point operations that one pass needs; a multiply-add is two."};
inline constexpr Metric leastBytes{"work.least_bytes", "Least bytes", Unit::Bytes, Source::Counted,
                                   "Each operator's inputs read once and its output written once."};
inline constexpr Metric arithmeticRate{"work.gflops", "Arithmetic rate", Unit::GigaflopsPerSecond, Source::Measured,
                                       "The counted arithmetic over the measured time."};
inline constexpr Metric imbalance{
    "threads.imbalance", "Thread imbalance", Unit::Ratio, Source::Measured,
    "The busiest thread's time over the mean, summed over operators. At 1 the work is evenly shared."};
inline constexpr Metric l1HitRate{"cache.l1.hit_rate", "L1 hit rate", Unit::Share, Source::Simulated,
                                  "Hits over all cache lines that the kernels touch, without prefetches."};
inline constexpr Metric l2HitRate{"cache.l2.hit_rate", "L2 hit rate", Unit::Share, Source::Simulated,
                                  "Hits over the accesses that missed L1, without prefetches."};
inline constexpr Metric l3HitRate{"cache.l3.hit_rate", "L3 hit rate", Unit::Share, Source::Simulated,
                                  "Hits over the accesses that missed L2, without prefetches."};
inline constexpr Metric memoryTraffic{"cache.memory_bytes", "Bytes from memory", Unit::Bytes, Source::Simulated,
                                      "The lines that missed every cache in one pass."};
inline constexpr Metric sampledSets{"cache.sampled_share", "Cache sets simulated", Unit::Share, Source::Counted,
                                    "A long pass is simulated whole, but on this share of each cache's sets."};
inline constexpr Metric edgeSpan{"graph.mean_edge_span", "Mean edge span", Unit::Count, Source::Counted,
                                 "How many rows apart the two ends of an edge lie, in the variant's node order."};
inline constexpr Metric firstLoss{"train.first_loss", "First loss", Unit::Number, Source::Measured,
                                  "The loss on the training part before the first update, with dropout off."};
inline constexpr Metric finalLoss{"train.final_loss", "Last loss", Unit::Number, Source::Measured,
                                  "The loss in the last epoch's step."};
inline constexpr Metric testAccuracy{"train.test_accuracy", "Test accuracy", Unit::Share, Source::Measured,
                                     "At the epoch with the best validation accuracy; the mean over the seeds."};
inline constexpr Metric testSpread{"train.test_accuracy_spread", "Spread of accuracy", Unit::Share, Source::Measured,
                                   "The standard deviation of the test accuracy over the seeds."};
inline constexpr Metric validationAccuracy{"train.validation_accuracy", "Validation accuracy", Unit::Share,
                                           Source::Measured, "The best of any epoch; the mean over the seeds."};
inline constexpr Metric testAuc{
    "train.test_auc", "Test AUC", Unit::Share, Source::Measured,
    "How often a true link or label scores above a false one, at the best epoch; the mean over the seeds."};
inline constexpr Metric testError{
    "train.test_error", "Test error", Unit::Number, Source::Measured,
    "The mean absolute error at the epoch with the least validation error; the mean over the seeds."};
inline constexpr Metric errorSpread{"train.test_error_spread", "Spread of error", Unit::Number, Source::Measured,
                                    "The standard deviation of the test error over the seeds."};
inline constexpr Metric epochTime{
    "train.step_ms", "Step while training", Unit::Milliseconds, Source::Measured,
    "The median step over the epochs, without the first, which warms up, and without evaluation."};
inline constexpr Metric timeToAccuracy{
    "train.time_to_accuracy_ms", "Time to accuracy", Unit::Milliseconds, Source::Measured,
    "The steps until the validation accuracy first reached its target, with the first seed."};
inline constexpr Metric utilization{
    "processor.utilization", "Processor use", Unit::Share, Source::Measured,
    "The time that threads ran in one pass, over what they could have. A thread that spins counts as running."};
inline constexpr Metric livePeak{"memory.live_peak_bytes", "Most live bytes", Unit::Bytes, Source::Measured,
                                 "The most that was in use at once, without buffers that are only kept for reuse."};
inline constexpr Metric kernelTime{"gpu.kernel_ms", "GPU kernel time", Unit::Milliseconds, Source::Measured,
                                   "The sum of all kernels' durations, without copies, waits and annotations."};
inline constexpr Metric busyTime{
    "gpu.busy_ms", "GPU busy time", Unit::Milliseconds, Source::Measured,
    "The time in which at least one kernel ran. Streams overlap, so it can be less than their sum."};
inline constexpr Metric kernelCount{"gpu.kernels", "GPU kernels", Unit::Count, Source::Counted,
                                    "How many kernels ran."};
inline constexpr Metric calls{"operator.calls", "Calls", Unit::Count, Source::Counted, "How often the trace has it."};
inline constexpr Metric unusedEvents{"trace.unused_events", "Events not used", Unit::Count, Source::Counted,
                                     "Flows, instants, counters and damaged events of the trace."};

} // namespace metric

/// In the order in which they are shown.
std::span<const Metric* const> allMetrics();
std::span<const Metric* const> hitRateMetrics(); ///< by cache level
const Metric* findMetric(std::string_view key);

std::string_view nameOf(Source source);
std::string_view nameOf(Unit unit);
std::string formatValue(Unit unit, double value);

/// A number, or the reason why it cannot be had.
struct Reading {
    std::optional<double> value;
    std::string reason;
};

class Readings {
public:
    void set(const Metric& metric, double value) { byKey[std::string(metric.key)] = {.value = value}; }
    void setUnavailable(const Metric& metric, std::string reason)
    {
        byKey[std::string(metric.key)] = {.reason = std::move(reason)};
    }

    /// Null if the metric does not apply, or has not been taken yet.
    const Reading* find(const Metric& metric) const;
    std::optional<double> value(const Metric& metric) const;
    /// The formatted value, "unavailable", or nothing where find() gives null.
    std::string text(const Metric& metric) const;

    std::map<std::string, Reading, std::less<>> byKey;
};

} // namespace gnnscope
