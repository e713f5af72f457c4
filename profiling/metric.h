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
                                   "The most that the variant's arena held: inputs, weights and temporaries."};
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
                                  "Cross-entropy on the training nodes before the first update, with dropout off."};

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
