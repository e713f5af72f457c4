// The three ways in which kernels go along a graph's edges. Each gives a team one row, or one piece of a hub. Pieces
// are merged by a second kernel and not by atomics, so a result is the same in every run.
#pragma once

#include "engine/kernels/cuda/launch.cuh"

#include <cfloat>

namespace gnnscope::cuda {

struct Edge {
    EdgeIndex index;
    std::int64_t source;
    std::int64_t target;
};

/// The first rows of a graph.
struct Rows {
    Adjacency graph;
    std::int64_t count;

    std::int64_t teams() const { return graph.hubs.pieceCount + count; }

    /// A softmax needs no sources, and a temporal block gives it none.
    __device__ NodeId sourceOf(EdgeIndex edge) const { return graph.sources != nullptr ? graph.sources[edge] : 0; }

    /// The hubs' pieces come first, since they take longest. A team with nothing to do gets a negative row.
    __device__ HubPiece pieceOf(std::int64_t team) const
    {
        if (team < graph.hubs.pieceCount) {
            return graph.hubs.pieces[team];
        }
        const std::int64_t row = team - graph.hubs.pieceCount;
        if (row >= count) {
            return {0, -1, 0};
        }
        const EdgeIndex begin = graph.offsets[row];
        const auto edges = static_cast<std::int32_t>(graph.offsets[row + 1] - begin);
        const bool split = graph.hubs.pieceCount > 0 && edges > graph.hubs.mostEdges;
        return {begin, split ? -1 : static_cast<NodeId>(row), edges};
    }
};

// What a lane keeps of a row while its edges go by. Each stands for `count` columns.

template <int columns>
struct Sum {
    static constexpr int count = columns;
    Pack<count> values;

    __device__ static Sum empty() { return {}; }
    __device__ void merge(const Sum& other)
    {
        for (int index = 0; index < count; ++index) {
            values[index] += other.values[index];
        }
    }
};

template <int columns>
struct Largest {
    static constexpr int count = columns;
    Pack<count> values;

    __device__ static Largest empty()
    {
        Largest lowest;
        for (int index = 0; index < count; ++index) {
            lowest.values[index] = -INFINITY;
        }
        return lowest;
    }
    __device__ void merge(const Largest& other)
    {
        for (int index = 0; index < count; ++index) {
            values[index] = fmaxf(values[index], other.values[index]);
        }
    }
};

/// A sum weighted by a softmax, in one pass: the powers are relative to the largest score so far.
template <int columns>
struct SoftmaxSum {
    static constexpr int count = columns;
    Pack<count> values;
    float largest;
    float powers;

    __device__ static SoftmaxSum empty() { return {{}, -FLT_MAX, 0}; }
    __device__ void merge(const SoftmaxSum& other)
    {
        const float shrink = expf(-fabsf(largest - other.largest));
        const float ofOwn = largest < other.largest ? shrink : 1;
        const float ofOther = largest < other.largest ? 1 : shrink;
        for (int index = 0; index < count; ++index) {
            values[index] = (ofOwn * values[index]) + (ofOther * other.values[index]);
        }
        powers = (ofOwn * powers) + (ofOther * other.powers);
        largest = fmaxf(largest, other.largest);
    }
};

/// The lanes lie across the columns, load one edge each, and pass them round.
template <class State, class Term, class Finish>
__global__ void reduceRowsKernel(Rows rows, int packs, int teamSize, State* partials, Term term, Finish finish)
{
    // This many rows of the input are asked for before the first is needed.
    constexpr int inFlight = 4;
    const Team team(teamSize);
    const HubPiece piece = rows.pieceOf(team.number);
    if (piece.row < 0) {
        return;
    }
    // A lane past the last column, or the last edge, repeats that one. Loads then need no branch.
    const int ownPack = (static_cast<int>(blockIdx.y) * team.size) + team.lane;
    const int column = std::min(ownPack, packs - 1) * State::count;
    State total = State::empty();
    for (int first = 0; first < piece.edges; first += team.size) {
        const int loaded = std::min(int{team.size}, piece.edges - first);
        const EdgeIndex own = piece.begin + first + std::min(int{team.lane}, loaded - 1);
        const NodeId ownSource = rows.sourceOf(own);
        for (int step = 0; step < loaded; step += inFlight) {
            std::array<State, inFlight> terms;
#pragma unroll
            for (int index = 0; index < inFlight; ++index) {
                const int lane = std::min(step + index, loaded - 1);
                terms[index] = term(Edge{piece.begin + first + lane, team.from(lane, ownSource), piece.row}, column);
            }
#pragma unroll
            for (int index = 0; index < inFlight; ++index) {
                total.merge(step + index < loaded ? terms[index] : State::empty());
            }
        }
    }
    if (ownPack >= packs) {
        return;
    }
    if (team.number < rows.graph.hubs.pieceCount) {
        partials[(team.number * packs) + ownPack] = total;
    } else {
        finish(total, piece.row, column);
    }
}

template <class State, class Finish>
__global__ void mergeHubsKernel(HubArrays hubs, int packs, const State* partials, Finish finish)
{
    const std::int64_t hub = threadNumber() / packs;
    const auto pack = static_cast<int>(threadNumber() % packs);
    if (hub < hubs.hubCount) {
        State total = State::empty();
        for (std::int64_t piece = hubs.starts[hub]; piece < hubs.starts[hub + 1]; ++piece) {
            total.merge(partials[(piece * packs) + pack]);
        }
        finish(total, hubs.pieces[hubs.starts[hub]].row, pack * State::count);
    }
}

template <class State, class Finish>
void mergeHubs(const HubArrays& hubs, int packs, const State* partials, const Finish& finish)
{
    launchGrid(mergeHubsKernel<State, Finish>, gridFor(std::int64_t{hubs.hubCount} * packs), blockThreads, hubs, packs,
               partials, finish);
}

/// For each row and pack of columns, merges term(edge, column) over the row's edges, and calls finish(total, row,
/// column). All rows of one stretch of columns go before the next, which leaves more of the input in L2.
template <class State, class Term, class Finish>
void reduceRows(Scratch& scratch, const Rows& rows, std::int64_t columns, const Term& term, const Finish& finish)
{
    constexpr int smallestTeam = 4;
    const auto packs = static_cast<int>(columns / State::count);
    const int teamSize = Team::sizeFor(std::max(packs, smallestTeam));
    const HubArrays& hubs = rows.graph.hubs;
    auto* partials = scratch.reserve<State>(std::int64_t{hubs.pieceCount} * packs);
    launchGrid(reduceRowsKernel<State, Term, Finish>, gridFor(rows.teams() * teamSize, dividedUp(packs, teamSize)),
               blockThreads, rows, packs, teamSize, partials, term, finish);
    mergeHubs(hubs, packs, partials, finish);
}

/// The usual end of a sum.
template <int count>
struct StoreSum {
    Matrix output;
    Epilogue epilogue;

    __device__ void operator()(const Sum<count>& total, std::int64_t row, int column) const
    {
        storeResult(total.values, epilogue, output, row, column);
    }
};

template <class Body>
__global__ void eachEdgeKernel(Rows rows, int heads, int teamSize, Body body)
{
    const Team team(teamSize);
    const HubPiece piece = rows.pieceOf(team.number);
    const unsigned items = piece.row < 0 ? 0 : static_cast<unsigned>(piece.edges) * heads;
    for (unsigned item = team.lane; item < items; item += team.size) {
        const EdgeIndex edge = piece.begin + (item / heads);
        body(Edge{edge, rows.sourceOf(edge), piece.row}, static_cast<int>(item % heads));
    }
}

/// Calls body(edge, head) once for each.
template <class Body>
void forEachEdge(const Rows& rows, int heads, const Body& body)
{
    constexpr std::int64_t usualDegree = 8;
    const int teamSize = Team::sizeFor(usualDegree * heads);
    launchGrid(eachEdgeKernel<Body>, gridFor(rows.teams() * teamSize), blockThreads, rows, heads, teamSize, body);
}

template <int count, class Product, class Finish>
__global__ void sumHeadsKernel(Rows rows, int heads, int headWidth, int teamSize, Product product, Finish finish)
{
    // A warp takes the piece, and each of its teams one edge and head at a time.
    const Team team(teamSize);
    const HubPiece piece = rows.pieceOf(threadNumber() / warpLanes);
    const unsigned items = piece.row < 0 ? 0 : static_cast<unsigned>(piece.edges) * heads;
    for (unsigned item = threadIdx.x % warpLanes / team.size; item < items; item += warpLanes / team.size) {
        const EdgeIndex index = piece.begin + (item / heads);
        const Edge edge{index, rows.sourceOf(index), piece.row};
        const auto head = static_cast<int>(item % heads);
        float sum = 0;
        for (int column = team.lane * count; column < headWidth; column += team.size * count) {
            sum += product(edge, (head * headWidth) + column);
        }
        sum = team.sum(sum);
        if (team.lane == 0) {
            finish((index * heads) + head, sum);
        }
    }
}

/// For each edge and head, adds up product(edge, column) over the head's packs, and calls finish(place, sum).
template <int count, class Product, class Finish>
void sumWithinHeads(const Rows& rows, int heads, std::int64_t columns, const Product& product, const Finish& finish)
{
    const auto headWidth = static_cast<int>(columns / heads);
    launchGrid(sumHeadsKernel<count, Product, Finish>, gridFor(rows.teams() * warpLanes), blockThreads, rows, heads,
               headWidth, Team::sizeFor(headWidth / count), product, finish);
}

} // namespace gnnscope::cuda
