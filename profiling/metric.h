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

enum class Unit : std::uint8_t {
    Milliseconds,
    Bytes,
    Share,
    Ratio,
    Count,
    Flops,
    GigaflopsPerSecond,
    Runs,
    Joules,
    Rate, ///< a second
    Number
};

/// The one description of a kind of number. Tables, charts, JSON and reports all read it.
struct Metric {
    std::string_view key; ///< stored, and used by scripts: never rename one
    std::string_view label;
    Unit unit;
    Source source;
    std::string_view explanation;
};

namespace metric {

inline constexpr Metric medianTime{
    "time.median_ms", "Time", Unit::Milliseconds, Source::Measured,
    "The median time of one forward pass, training step or epoch, with nothing recorded."};
inline constexpr Metric noise{"time.noise", "Noise", Unit::Share, Source::Measured,
                              "Half the distance between the quartiles of the samples, over their median."};
inline constexpr Metric warmUpTime{"time.warmup_ms", "First pass", Unit::Milliseconds, Source::Measured,
                                   "The first warm-up pass, which also gets its buffers. It is in no other figure."};
inline constexpr Metric prepareTime{
    "prepare.ms", "Preparation", Unit::Milliseconds, Source::Measured,
    "Done once: reordering, normalizing the edges and copying the inputs. It holds none of the model's arithmetic."};
inline constexpr Metric breakEven{
    "prepare.break_even_runs", "Break-even", Unit::Runs, Source::Estimated,
    "The number of passes after which the time saved against the baseline has repaid the longer preparation."};
inline constexpr Metric peakMemory{"memory.peak_bytes", "Peak memory", Unit::Bytes, Source::Measured,
                                   "The most that the variant held: inputs, weights and temporaries. For PyG and DGL "
                                   "it is resident memory beyond that of their imports, which is a wider measure."};
inline constexpr Metric pageFaults{"memory.page_faults", "Page faults", Unit::Count, Source::Measured,
                                   "Pages that the operating system had to supply during one pass."};
inline constexpr Metric operatorTime{"operator.ms", "Operator time", Unit::Milliseconds, Source::Measured,
                                     "The median time of one operator, over passes of their own that record spans."};
inline constexpr Metric flops{"work.flops", "FLOPs", Unit::Flops, Source::Counted,
                              "Floating-point operations (FLOPs) that one pass needs; a multiply-add is two. Those of "
                              "matrix multiplications and aggregations are exact, and the rest follow a convention."};
inline constexpr Metric conventionalFlops{
    "work.conventional_flops", "FLOPs by convention", Unit::Flops, Source::Estimated,
    "The part of the FLOPs that has no exact count: functions such as exp, norms, softmax, the loss and Adam. "
    "Each gets a fixed number of FLOPs for each number that it works on."};
inline constexpr Metric leastBytes{
    "work.least_bytes", "Compulsory traffic", Unit::Bytes, Source::Counted,
    "The bytes that move if each operator reads its inputs once and writes its output once. DRAM traffic is lower "
    "where the caches keep data from one operator to the next."};
inline constexpr Metric arithmeticRate{"work.gflops", "Throughput", Unit::GigaflopsPerSecond, Source::Measured,
                                       "The counted FLOPs divided by the measured time."};
inline constexpr Metric imbalance{
    "threads.imbalance", "Thread imbalance", Unit::Ratio, Source::Measured,
    "The busiest thread's time over the mean, summed over operators. At 1 the work is evenly shared."};
inline constexpr Metric l1HitRate{"cache.l1.hit_rate", "L1 hit rate", Unit::Share, Source::Simulated,
                                  "Hits over all cache lines that the kernels touch, without prefetches."};
inline constexpr Metric l2HitRate{"cache.l2.hit_rate", "L2 hit rate", Unit::Share, Source::Simulated,
                                  "Hits over the accesses that missed L1, without prefetches."};
inline constexpr Metric l3HitRate{"cache.l3.hit_rate", "L3 hit rate", Unit::Share, Source::Simulated,
                                  "Hits over the accesses that missed L2, without prefetches."};
inline constexpr Metric l1Misses{
    "cache.l1.misses", "L1 misses", Unit::Count, Source::Simulated,
    "The cache lines that L1 had to fetch in one pass, or in the first batches of a long one."};
inline constexpr Metric l2Misses{"cache.l2.misses", "L2 misses", Unit::Count, Source::Simulated,
                                 "The L1 misses that L2 did not hold either."};
inline constexpr Metric l3Misses{"cache.l3.misses", "L3 misses", Unit::Count, Source::Simulated,
                                 "The L2 misses that L3 did not hold either."};
inline constexpr Metric memoryTraffic{
    "cache.memory_bytes", "DRAM traffic", Unit::Bytes, Source::Simulated,
    "The bytes of the cache lines that missed every cache in one pass, and so came from main memory."};
inline constexpr Metric sampledSets{"cache.sampled_share", "Cache sets simulated", Unit::Share, Source::Counted,
                                    "A long pass is simulated whole, but on this share of each cache's sets."};
inline constexpr Metric edgeSpan{
    "graph.mean_edge_span", "Mean edge span", Unit::Count, Source::Counted,
    "How far apart the ids of an edge's two nodes lie, in the variant's node order. A small span means good locality."};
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
inline constexpr Metric testMrr{
    "train.test_mrr", "Test MRR", Unit::Number, Source::Measured,
    "The mean of 1 / rank of each test link among its negatives, at the best epoch; the mean over the seeds."};
inline constexpr Metric testHitsAt1{"train.test_hits_at_1", "Test Hits@1", Unit::Share, Source::Measured,
                                    "The share of the test links that score above all their negatives."};
inline constexpr Metric testHitsAt10{"train.test_hits_at_10", "Test Hits@10", Unit::Share, Source::Measured,
                                     "The share of the test links whose rank among their negatives is at most 10."};
inline constexpr Metric evaluationTime{
    "train.evaluation_ms", "Evaluation time", Unit::Milliseconds, Source::Measured,
    "The median time to predict and to score after an epoch. It is not part of the training step."};
inline constexpr Metric rankingTime{
    "train.ranking_ms", "Ranking time", Unit::Milliseconds, Source::Measured,
    "The time to rank the test links once, after training. It runs on our own CPU kernels for every variant."};
inline constexpr Metric pairRows{
    "typed.pairs", "Node and relation pairs", Unit::Count, Source::Counted,
    "The pairs of a node and a relation that a pass has rows for, at the edges' sources and targets together."};
inline constexpr Metric testError{
    "train.test_error", "Test error", Unit::Number, Source::Measured,
    "The mean absolute error at the epoch with the least validation error; the mean over the seeds."};
inline constexpr Metric errorSpread{"train.test_error_spread", "Spread of error", Unit::Number, Source::Measured,
                                    "The standard deviation of the test error over the seeds."};
inline constexpr Metric epochTime{
    "train.step_ms", "Training step time", Unit::Milliseconds, Source::Measured,
    "The median step over the epochs, without the first, which warms up, and without evaluation."};
inline constexpr Metric timeToAccuracy{
    "train.time_to_accuracy_ms", "Time to accuracy", Unit::Milliseconds, Source::Measured,
    "The steps until the validation accuracy first reached its target, with the first seed."};
inline constexpr Metric utilization{
    "processor.utilization", "CPU utilization", Unit::Share, Source::Measured,
    "The time that threads ran in one pass, over what they could have. A thread that spins counts as running."};
inline constexpr Metric livePeak{"memory.live_peak_bytes", "Peak live memory", Unit::Bytes, Source::Measured,
                                 "The most that was in use at once, without buffers that are only kept for reuse."};
inline constexpr Metric kernelTime{"gpu.kernel_ms", "GPU kernel time", Unit::Milliseconds, Source::Measured,
                                   "The sum of all kernels' durations, without copies, waits and annotations."};
inline constexpr Metric busyTime{
    "gpu.busy_ms", "GPU busy time", Unit::Milliseconds, Source::Measured,
    "The time in which at least one kernel ran. Streams overlap, so it can be less than their sum."};
inline constexpr Metric kernelCount{"gpu.kernels", "GPU kernels", Unit::Count, Source::Counted,
                                    "How many kernels ran."};
inline constexpr Metric idleTime{"gpu.idle_ms", "GPU idle time", Unit::Milliseconds, Source::Measured,
                                 "The time of a traced pass in which the GPU neither computed nor copied."};
inline constexpr Metric longestGap{"gpu.longest_gap_ms", "Longest idle gap", Unit::Milliseconds, Source::Measured,
                                   "The longest stretch of that time."};
inline constexpr Metric copyTime{"gpu.copy_ms", "GPU copy time", Unit::Milliseconds, Source::Measured,
                                 "Of the copies and fills within a pass."};
inline constexpr Metric copiedBytes{"gpu.copy_bytes", "Copied in a pass", Unit::Bytes, Source::Counted,
                                    "To, from and within the GPU."};
inline constexpr Metric droppedRecords{
    "gpu.dropped_records", "Dropped GPU records", Unit::Count, Source::Counted,
    "Those that CUPTI lost, or left without their times. Any at all makes the GPU's times too low."};
inline constexpr Metric uploadTime{
    "gpu.upload_ms", "Upload", Unit::Milliseconds, Source::Measured,
    "The part of the preparation that copies the graph, the features and the weights to the GPU, where they stay."};
inline constexpr Metric uploadedBytes{"gpu.upload_bytes", "Uploaded", Unit::Bytes, Source::Counted,
                                      "What the preparation copies to the GPU."};
inline constexpr Metric gpuL1HitRate{"gpu.l1.hit_rate", "GPU L1 hit rate", Unit::Share, Source::Measured,
                                     "Of the 32-byte sectors that the multiprocessors asked for."};
inline constexpr Metric gpuL2HitRate{"gpu.l2.hit_rate", "GPU L2 hit rate", Unit::Share, Source::Measured,
                                     "Of the sectors that reached L2."};
inline constexpr Metric gpuMemoryTraffic{"gpu.dram_bytes", "GPU memory traffic", Unit::Bytes, Source::Measured,
                                         "Read from and written to the GPU's memory."};
inline constexpr Metric gpuOccupancy{"gpu.occupancy", "Occupancy", Unit::Share, Source::Measured,
                                     "The warps that a working multiprocessor held, of the most that it can."};
inline constexpr Metric gpuTensorUse{
    "gpu.tensor_use", "Tensor core use", Unit::Share, Source::Measured,
    "The share of a working multiprocessor's cycles in which its tensor pipe was active."};
inline constexpr Metric gpuImbalance{"gpu.imbalance", "Multiprocessor imbalance", Unit::Ratio, Source::Measured,
                                     "The busiest multiprocessor's active cycles over the mean."};
inline constexpr Metric gpuUtilization{
    "gpu.utilization", "GPU utilization", Unit::Share, Source::Measured,
    "The share of time in which any program's kernel ran, by NVML, while passes are repeated."};
inline constexpr Metric gpuMemory{"gpu.used_bytes", "GPU memory in use", Unit::Bytes, Source::Measured,
                                  "By NVML, so it includes CUDA's own, the other variants' and other programs'."};
inline constexpr Metric gpuEnergy{"gpu.energy_joules", "GPU energy", Unit::Joules, Source::Measured,
                                  "Of one pass, by NVML. It includes whatever else the GPU does."};
inline constexpr Metric tileCount{"tiles.count", "Tiles", Unit::Count, Source::Counted,
                                  "The tiles of 16 by 8 that are not empty, after the first sum's matrix is reshaped."};
inline constexpr Metric tileCompression{"tiles.compression", "Tile compression", Unit::Share, Source::Counted,
                                        "How many fewer they are than if the matrix were cut as it lies in the file."};
inline constexpr Metric tileFill{"tiles.fill", "Tile fill", Unit::Share, Source::Counted,
                                 "The share of those tiles' cells that are not zero."};
inline constexpr Metric zeroWarps{"tiles.zero_warps", "Zero warps", Unit::Share, Source::Counted,
                                  "The share of the warps whose tile is all zeros, so that they can be skipped."};
inline constexpr Metric calls{"operator.calls", "Calls", Unit::Count, Source::Counted, "How often the trace has it."};
inline constexpr Metric unusedEvents{"trace.unused_events", "Events not used", Unit::Count, Source::Counted,
                                     "Flows, instants, counters and damaged events of the trace."};

inline constexpr Metric lineUse{
    "cache.line_use", "Cache line utilization", Unit::Share, Source::Simulated,
    "How much of each line that an aggregation fetches into L1 is used before it leaves; of a run, for its features."};
inline constexpr Metric countedL1HitRate{"counters.l1.hit_rate", "L1 hit rate (hardware)", Unit::Share,
                                         Source::Measured,
                                         "The processor's own count. It is over load instructions, and prefetches help "
                                         "it, so it lies above the simulation."};
inline constexpr Metric countedLastHitRate{
    "counters.last_level.hit_rate", "LLC hit rate (hardware)", Unit::Share, Source::Measured,
    "The processor's own count of cache references and misses. On AMD it counts L2."};
inline constexpr Metric instructionsPerCycle{
    "counters.instructions_per_cycle", "IPC", Unit::Number, Source::Measured,
    "Instructions per cycle, over all threads in user space. Threads that wait for memory bring it down."};
inline constexpr Metric energy{"energy.joules", "Energy", Unit::Joules, Source::Measured,
                               "What the processor packages took for one pass, by RAPL. Other programs count too."};

inline constexpr Metric resultError{
    "result.relative_error", "Output error", Unit::Number, Source::Measured,
    "The distance from the output of the same variant without the switches that change results, in relative L2 norm."};
inline constexpr Metric agreement{"result.agreement", "Prediction agreement", Unit::Share, Source::Measured,
                                  "The rows whose best class is the same as without the switches that change results."};
inline constexpr Metric resultAccuracy{"result.test_accuracy", "Accuracy of loaded weights", Unit::Share,
                                       Source::Measured, "On the test part, with the weights that were loaded."};
inline constexpr Metric featureDensity{
    "features.density", "Feature density", Unit::Share, Source::Counted,
    "The share of the features that are not zero, which are all that a sparse matrix multiplication reads."};
inline constexpr Metric edgeTiles{"tiling.tiles", "Edge tiles", Unit::Count, Source::Counted,
                                  "The most ranges of sources that an aggregation is cut into."};

inline constexpr Metric sampleTime{"minibatch.sample_ms", "Sampling", Unit::Milliseconds, Source::Measured,
                                   "Drawing the batches and arranging their edges, in the median pass."};
inline constexpr Metric gatherTime{
    "minibatch.gather_ms", "Gathering", Unit::Milliseconds, Source::Measured,
    "Collecting the batches' features from memory or the feature cache, and keeping that cache, in the median pass."};
inline constexpr Metric transferTime{
    "minibatch.transfer_ms", "Transfer", Unit::Milliseconds, Source::Measured,
    "Bringing features from the slower tier, in the median pass. Without a feature cache a CPU has no such tier."};
inline constexpr Metric computeTime{"minibatch.compute_ms", "Compute", Unit::Milliseconds, Source::Measured,
                                    "The batches' training steps, in the median pass."};
inline constexpr Metric batches{"minibatch.batches", "Batches", Unit::Count, Source::Counted, "In one pass."};
inline constexpr Metric batchNodes{"minibatch.nodes", "Nodes per batch", Unit::Count, Source::Counted,
                                   "The mean, with the sampled neighbours."};
inline constexpr Metric featureHitRate{
    "feature_cache.hit_rate", "Feature cache hit rate", Unit::Share, Source::Counted,
    "The rows that the cache held when a batch asked. It starts each pass empty, so every fill is a miss."};
inline constexpr Metric slowBytes{"feature_cache.miss_bytes", "Bytes from the slow tier", Unit::Bytes, Source::Counted,
                                  "The rows that the feature cache missed in one pass."};

inline constexpr Metric cutShare{"distributed.edge_cut", "Edge cut", Unit::Share, Source::Counted,
                                 "The edges whose ends lie in different parts."};
inline constexpr Metric haloNodes{"distributed.halo_nodes", "Halo nodes", Unit::Count, Source::Counted,
                                  "The other parts' nodes whose rows a rank reads, summed over the ranks."};
inline constexpr Metric partImbalance{"distributed.imbalance", "Load imbalance", Unit::Ratio, Source::Counted,
                                      "The edges of the busiest rank over the mean."};
inline constexpr Metric exchangedBytes{"distributed.bytes", "Bytes exchanged", Unit::Bytes, Source::Counted,
                                       "The halos' rows and their gradients in one pass. The halo of the features is "
                                       "fetched once, and is not among them."};
inline constexpr Metric distributedTime{
    "distributed.step_ms", "Time if distributed", Unit::Milliseconds, Source::Estimated,
    "The busiest rank's compute time, plus the transfers that it cannot hide, by the link's latency and speed."};
inline constexpr Metric networkBytes{
    "network.bytes", "Bytes sent", Unit::Bytes, Source::Measured,
    "All that the ranks handed to MPI in one pass, for each other and for all-reduces."};
inline constexpr Metric haloBytes{"network.halo_bytes", "Halo bytes sent", Unit::Bytes, Source::Measured,
                                  "Those among the bytes sent that were the halos' rows and their gradients."};
inline constexpr Metric networkRounds{
    "network.rounds", "Exchanges", Unit::Count, Source::Counted,
    "The exchanges and all-reduces that a rank waits for in one pass. Each costs at least the link's latency."};
inline constexpr Metric rankCompute{"network.compute_ms", "Compute time", Unit::Milliseconds, Source::Measured,
                                    "The time in one pass for which the busiest rank computed."};
inline constexpr Metric rankPacking{
    "network.pack_ms", "Packing time", Unit::Milliseconds, Source::Measured,
    "The time in one pass for which a rank copied rows into and out of messages, as the mean over the ranks."};
inline constexpr Metric networkWait{
    "network.wait_ms", "Waiting time", Unit::Milliseconds, Source::Measured,
    "The time in one pass for which a rank waited for other ranks' rows, as the mean over the ranks."};
inline constexpr Metric allReduceTime{"network.all_reduce_ms", "All-reduce time", Unit::Milliseconds, Source::Measured,
                                      "The time in one pass that a rank spent in all-reduces, as the mean over the "
                                      "ranks. It includes waiting for the last to arrive."};
inline constexpr Metric rankImbalance{"network.imbalance", "Compute imbalance", Unit::Ratio, Source::Measured,
                                      "The compute time of the busiest rank over the mean."};
inline constexpr Metric linkSpeed{"network.link_gigabits", "Link speed (Gbit/s)", Unit::Number, Source::Measured,
                                  "What reaches each rank in a second while all ranks send to each other."};
inline constexpr Metric linkLatency{"network.link_latency_ms", "Link latency", Unit::Milliseconds, Source::Measured,
                                    "The time that the ranks take to exchange the smallest message."};
inline constexpr Metric remoteHitRate{
    "network.cache_hit_rate", "Remote cache hit rate", Unit::Share, Source::Counted,
    "Of the other ranks' feature vectors that an epoch reads, those that the remote cache held."};

} // namespace metric

/// In the order in which they are shown.
std::span<const Metric* const> allMetrics();
std::span<const Metric* const> hitRateMetrics(); ///< by cache level
std::span<const Metric* const> missMetrics();    ///< likewise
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
    /// The metric's own, except that FLOPs which are mostly a convention count as estimated.
    Source sourceOf(const Metric& metric) const;

    std::map<std::string, Reading, std::less<>> byKey;
};

} // namespace gnnscope
