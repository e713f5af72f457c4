#pragma once

#include "engine/kernels/interface/operands.h"

#include <algorithm>
#include <cmath>
#include <vector>

// The three main kernels as a textbook would write them: one thread, no vectors and no blocks. Read these before the
// tuned ones. The tests hold both to the same results.

namespace gnnscope {

/// As aggregateSum().
inline void plainSum(const Adjacency& graph, ConstMatrix input, Matrix output)
{
    for (std::int64_t target = 0; target < output.rows; ++target) {
        std::fill_n(output.row(target), output.columns, 0.0F);
        for (EdgeIndex edge = graph.offsets[target]; edge < graph.offsets[target + 1]; ++edge) {
            const float weight = graph.weights != nullptr ? graph.weights[edge] : 1;
            for (std::int64_t column = 0; column < output.columns; ++column) {
                output.row(target)[column] += weight * input.row(graph.sources[edge])[column];
            }
        }
    }
}

/// As transform().
inline void plainProduct(ConstMatrix input, ConstMatrix weights, Matrix output)
{
    for (std::int64_t row = 0; row < output.rows; ++row) {
        for (std::int64_t column = 0; column < output.columns; ++column) {
            float sum = 0;
            for (std::int64_t step = 0; step < input.columns; ++step) {
                sum += input.row(row)[step] * weights.row(step)[column];
            }
            output.row(row)[column] = sum;
        }
    }
}

/// As attend(), for one head of a transformer: an edge's score is its source's key times its target's query.
inline void plainAttention(const Adjacency& graph, ConstMatrix keys, ConstMatrix queries, ConstMatrix values,
                           Matrix output)
{
    std::vector<float> shares(graph.offsets[output.rows]);
    for (std::int64_t target = 0; target < output.rows; ++target) {
        const EdgeIndex first = graph.offsets[target];
        const EdgeIndex end = graph.offsets[target + 1];
        float largest = -INFINITY;
        for (EdgeIndex edge = first; edge < end; ++edge) {
            for (std::int64_t column = 0; column < keys.columns; ++column) {
                shares[edge] += keys.row(graph.sources[edge])[column] * queries.row(target)[column];
            }
            largest = std::max(largest, shares[edge]);
        }
        // Taking off the largest score changes no share, and keeps the powers from overflowing.
        float total = 0;
        for (EdgeIndex edge = first; edge < end; ++edge) {
            shares[edge] = std::exp(shares[edge] - largest);
            total += shares[edge];
        }
        for (EdgeIndex edge = first; edge < end; ++edge) {
            shares[edge] /= total;
        }
    }
    plainSum({.offsets = graph.offsets, .sources = graph.sources, .weights = shares.data()}, values, output);
}

} // namespace gnnscope
