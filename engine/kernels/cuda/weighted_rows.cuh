// The hot loop of sums and of attention, after GE-SpMM. A team takes one head of one row, with its lanes across the
// columns. Each lane loads one edge and works out its weight, and the lanes then pass these round.
//
// All teams of a warp take as many turns as the one with the most edges. So the warp never splits, and a shuffle
// needs no test of which lanes are there.
#pragma once

#include "engine/kernels/cuda/edge_walks.cuh"

#include <stdexcept>

namespace gnnscope::cuda {

template <int lanes, class Combine>
__device__ float overTeam(float own, const Combine& combine)
{
#pragma unroll
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        own = combine(own, __shfl_sync(allLanes, own, static_cast<int>(threadIdx.x % lanes) ^ distance, lanes));
    }
    return own;
}

struct WeightedRows {
    Rows rows;
    const float* input;
    unsigned rowBytes; ///< with 32 bits, a row's address takes one instruction
    unsigned heads;
    int packsInHead;
};

/// Of the edges that the first `steps` lanes hold.
template <int lanes, int inFlight, int count>
__device__ void addRows(const char* start, unsigned rowBytes, unsigned source, float weight, int steps,
                        Pack<count>& sum)
{
#pragma unroll 1
    for (int step = 0; step < steps; step += inFlight) {
        // All are asked for before the first is needed.
        std::array<Pack<count>, inFlight> rows;
#pragma unroll
        for (int index = 0; index < inFlight; ++index) {
            const std::uint64_t row = __shfl_sync(allLanes, source, step + index, lanes);
            rows[index] = Pack<count>::at(reinterpret_cast<const float*>(start + (row * rowBytes)));
        }
#pragma unroll
        for (int index = 0; index < inFlight; ++index) {
            const float factor = __shfl_sync(allLanes, weight, step + index, lanes);
#pragma unroll
            for (int column = 0; column < count; ++column) {
                sum[column] = fmaf(factor, rows[index][column], sum[column]);
            }
        }
    }
}

/// `Weights::of<lanes>(edge, head, present, total)` gives the weight of a lane's edge, or 0 if it has none. All lanes
/// call it together, and it may rescale the total. Asking for only four blocks at once lets the compiler spend
/// registers on loads in flight, which it would otherwise put one after another.
template <int lanes, int inFlight, class State, class Weights, class Finish>
__global__ void __launch_bounds__(blockThreads, 4)
    weighRowsKernel(WeightedRows job, State* partials, Weights weights, Finish finish)
{
    const auto lane = static_cast<int>(threadIdx.x % lanes);
    const unsigned team = (blockIdx.x * (blockThreads / lanes)) + (threadIdx.x / lanes);
    const std::int64_t number = Weights::hasHeads ? team / job.heads : team;
    const auto head = static_cast<int>(Weights::hasHeads ? team % job.heads : 0);
    const HubPiece piece = job.rows.pieceOf(number);
    const int edges = piece.row < 0 ? 0 : piece.edges;
    const int mostOfWarp = __reduce_max_sync(allLanes, edges);

    // A lane past the head's last column repeats that one.
    const int packInHead = (static_cast<int>(blockIdx.y) * lanes) + lane;
    const int pack = (head * job.packsInHead) + std::min(packInHead, job.packsInHead - 1);
    const int column = pack * State::count;
    State total = State::empty();
    for (int first = 0; first < mostOfWarp; first += lanes) {
        const bool present = first + lane < edges;
        // A lane past the last edge repeats that one with a weight of 0, so that loads need no branch.
        const EdgeIndex edge = piece.begin + std::min(first + lane, edges - 1);
        const NodeId source = edges > 0 ? job.rows.graph.sources[edge] : 0;
        const float weight = weights.template of<lanes>(Edge{edge, source, piece.row}, head, present, total);
        addRows<lanes, inFlight>(reinterpret_cast<const char*>(job.input + column), job.rowBytes,
                                 static_cast<unsigned>(source), weight, std::min(+lanes, mostOfWarp - first),
                                 total.values);
    }
    if constexpr (std::is_same_v<State, SoftmaxSum<State::count>>) {
        total.powers = overTeam<lanes>(total.powers, [](float own, float other) { return own + other; });
    }
    if (piece.row < 0 || packInHead >= job.packsInHead) {
        return;
    }
    if (number < job.rows.graph.hubs.pieceCount) {
        partials[(number * job.heads * job.packsInHead) + pack] = total;
    } else {
        // A team without edges has read row 0, which need not be finite.
        finish(edges > 0 ? total : State::empty(), piece.row, column);
    }
}

/// As reduceRows(), where each term is a source's row of the input times a weight for each head.
template <class State, class Weights, class Finish>
void weighRows(Scratch& scratch, const GpuTuning& tuning, const Rows& rows, ConstMatrix input, int heads,
               const Weights& weights, const Finish& finish)
{
    if (rows.teams() * heads > INT32_MAX) {
        throw std::runtime_error("A GPU takes at most 2 billion rows times heads.");
    }
    const auto packs = static_cast<int>(input.columns / State::count);
    const int lanes = std::clamp(Team::sizeFor(packs / heads), 4, tuning.widestTeam);
    auto* kernel = weighRowsKernel<warpLanes, 4, State, Weights, Finish>;
    if constexpr (!Weights::hasHeads) {
        kernel = tuning.eightLoads ? weighRowsKernel<warpLanes, 8, State, Weights, Finish> : kernel;
    }
    kernel = lanes == 16 ? weighRowsKernel<16, 4, State, Weights, Finish> : kernel;
    kernel = lanes == 8 ? weighRowsKernel<8, 4, State, Weights, Finish> : kernel;
    kernel = lanes == 4 ? weighRowsKernel<4, 4, State, Weights, Finish> : kernel;

    const HubArrays& hubs = rows.graph.hubs;
    auto* partials = scratch.reserve<State>(std::int64_t{hubs.pieceCount} * packs);
    const WeightedRows job{rows, input.data, static_cast<unsigned>(input.columns * sizeof(float)),
                           static_cast<unsigned>(heads), packs / heads};
    launchGrid(kernel, gridFor(rows.teams() * heads * lanes, dividedUp(job.packsInHead, lanes)), blockThreads, job,
               partials, weights, finish);
    mergeHubs(hubs, packs, partials, finish);
}

} // namespace gnnscope::cuda
