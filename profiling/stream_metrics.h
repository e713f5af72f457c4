#pragma once

#include "profiling/metric.h"

namespace gnnscope::metric {

inline constexpr Metric eventRate{"temporal.events_per_second", "Events per second", Unit::Rate, Source::Measured,
                                  "The events of a pass over its median time."};
inline constexpr Metric medianLatency{"temporal.batch_p50_ms", "Median batch latency", Unit::Milliseconds,
                                      Source::Measured,
                                      "From a batch's sampling to its last write, over all batches of the rounds."};
inline constexpr Metric tailLatency{"temporal.batch_p99_ms", "99th percentile latency", Unit::Milliseconds,
                                    Source::Measured, "99 in 100 of the rounds' batches took no longer than this."};
inline constexpr Metric passEvents{"temporal.events", "Events in a pass", Unit::Count, Source::Counted,
                                   "All that were taken, or in training their first 70%."};
inline constexpr Metric repeatedPairs{
    "temporal.duplicate_share", "Duplicate pairs", Unit::Share, Source::Counted,
    "The (node, time) pairs that a layer was asked for again within a batch, of all that the layers were asked for."};
inline constexpr Metric memoHitRate{"temporal.memo.hit_rate", "Memoization hit rate", Unit::Share, Source::Counted,
                                    "The pairs that an earlier batch of the pass had worked out, of those looked up."};
inline constexpr Metric memoEntries{"temporal.memo.entries", "Memoized embeddings", Unit::Count, Source::Counted,
                                    "In all layers' tables, at the end of a pass."};
inline constexpr Metric tableHitRate{"temporal.time_table.hit_rate", "Time table hit rate", Unit::Share,
                                     Source::Counted,
                                     "The edges whose age is a whole number within the time table's range."};
inline constexpr Metric linkPrecision{
    "temporal.average_precision", "Average precision", Unit::Share, Source::Measured,
    "On the last 15% of the events, each against one negative, at the seeded or loaded weights."};
inline constexpr Metric linkAuc{"temporal.auc", "AUC", Unit::Share, Source::Measured,
                                "How often one of those events scores above a negative."};
inline constexpr Metric testPrecision{
    "train.test_average_precision", "Test average precision", Unit::Share, Source::Measured,
    "On the last 15% of the events, at the epoch that validates best; the mean over the seeds."};
inline constexpr Metric validationPrecision{"train.validation_average_precision", "Validation average precision",
                                            Unit::Share, Source::Measured,
                                            "The best of any epoch; the mean over the seeds."};

} // namespace gnnscope::metric
