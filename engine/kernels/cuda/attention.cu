// Attention, with at most one number for each edge and head. Forward, additive scores, their softmax and the sum are
// one kernel; scores that take a dot product are worked out before it.
#include "engine/kernels/cuda/edge_walks.cuh"

namespace gnnscope::cuda {
namespace {

using Score = Attention::Score;

__device__ float slopeAt(float value, float belowZero)
{
    return value > 0 ? 1 : belowZero;
}

bool headsComeInFours(ConstMatrix rows, int heads)
{
    return rows.columns / heads % 4 == 0;
}

/// Stored ones, or else additive ones.
struct Scores {
    const float* stored;
    const float* atSource;
    const float* atTarget;
    int heads;
    float slope;

    __device__ float sumAt(const Edge& edge, int head) const
    {
        return atSource[(edge.source * heads) + head] + atTarget[(edge.target * heads) + head];
    }

    __device__ float at(const Edge& edge, int head) const
    {
        if (stored != nullptr) {
            return stored[(edge.index * heads) + head];
        }
        const float sum = sumAt(edge, head);
        return sum * slopeAt(sum, slope);
    }
};

Scores scoresOf(const AttentionInputs& inputs, const float* stored)
{
    return {stored, inputs.atSource.data, inputs.atTarget.data, inputs.how.heads, static_cast<float>(inputs.how.scale)};
}

/// A number for each edge and head, as the graph or its transpose finds it.
struct EdgeNumbers {
    const float* numbers;
    int heads;
    const EdgeRow* places = nullptr; ///< of a transpose's edges
    Dropout dropout{0, 0};

    __device__ float at(const Edge& edge, int head) const
    {
        const std::int64_t place = ((places != nullptr ? places[edge.index] : edge.index) * heads) + head;
        return numbers[place] * dropout.factorAt(place);
    }
};

/// What turns a row's scores into shares.
struct Normalizer {
    float largest;
    float inverse;
};

/// Each edge's and head's `scale` × (source · target), after dropout; or with `learned`, learned · leaky(source +
/// target), where `scale` is the slope.
template <int count>
void dotScores(const Rows& rows, int heads, ConstMatrix atSource, ConstMatrix atTarget, const float* learned,
               float scale, Dropout dropout, float* scores)
{
    sumWithinHeads<count>(
        rows, heads, atSource.columns,
        [=] __device__(const Edge& edge, int column) {
            const auto source = Pack<count>::at(atSource.row(edge.source) + column);
            const auto target = Pack<count>::at(atTarget.row(edge.target) + column);
            float sum = 0;
            for (int index = 0; index < count; ++index) {
                const float both = source[index] + target[index];
                sum += learned != nullptr ? learned[column + index] * both * slopeAt(both, scale)
                                          : scale * source[index] * target[index];
            }
            return sum;
        },
        [=] __device__(std::int64_t place, float sum) { scores[place] = sum * dropout.factorAt(place); });
}

auto dotScoresFor(ConstMatrix rows, int heads)
{
    return headsComeInFours(rows, heads) ? dotScores<4> : dotScores<1>;
}

/// Without values or an output, it only finds the normalizers.
template <int count>
void softmaxSum(Scratch& scratch, const Rows& rows, Scores scores, Dropout dropout, ConstMatrix values,
                const Epilogue& epilogue, Matrix output, Normalizer* normalizers)
{
    const auto headWidth = static_cast<int>(values.columns / scores.heads);
    reduceRows<SoftmaxSum<count>>(
        scratch, rows, values.columns,
        [=] __device__(const Edge& edge, int column) {
            const int head = column / headWidth;
            const auto value =
                values.data != nullptr ? Pack<count>::at(values.row(edge.source) + column) : Pack<count>{};
            return SoftmaxSum<count>{value * dropout.factorAt((edge.index * scores.heads) + head),
                                     scores.at(edge, head), 1};
        },
        [=] __device__(const SoftmaxSum<count>& total, std::int64_t row, int column) {
            const float inverse = total.powers == 0 ? 0 : 1 / total.powers;
            if (output.data != nullptr) {
                storeResult(total.values * inverse, epilogue, output, row, column);
            }
            if (normalizers != nullptr && column % headWidth == 0) {
                normalizers[(row * scores.heads) + (column / headWidth)] = {total.largest, inverse};
            }
        });
}

/// Without normalizers, the shares are the scores themselves.
void storeShares(const Rows& rows, Scores scores, const Normalizer* normalizers, float* shares)
{
    forEachEdge(rows, scores.heads, [=] __device__(const Edge& edge, int head) {
        float share = scores.at(edge, head);
        if (normalizers != nullptr) {
            const Normalizer ofRow = normalizers[(edge.target * scores.heads) + head];
            share = expf(share - ofRow.largest) * ofRow.inverse;
        }
        shares[(edge.index * scores.heads) + head] = share;
    });
}

/// The sources' rows, with each head weighted by its own number. Without rows, the numbers alone.
template <int count>
void weighRowsWith(Scratch& scratch, const Adjacency& graph, EdgeNumbers weights, const float* input,
                   const Epilogue& epilogue, Matrix output)
{
    const auto headWidth = static_cast<int>(output.columns / weights.heads);
    reduceRows<Sum<count>>(
        scratch, {graph, output.rows}, output.columns,
        [=] __device__(const Edge& edge, int column) {
            const auto row =
                input != nullptr ? Pack<count>::at(input + (edge.source * output.columns) + column) : Pack<count>{{1}};
            return Sum<count>{row * weights.at(edge, column / headWidth)};
        },
        StoreSum<count>{output, epilogue});
}

void weighRows(Scratch& scratch, const Adjacency& graph, const EdgeNumbers& weights, const float* input, Matrix output,
               const Epilogue& epilogue = {})
{
    (output.columns / weights.heads % 4 == 0 ? weighRowsWith<4> : weighRowsWith<1>)(scratch, graph, weights, input,
                                                                                    epilogue, output);
}

/// From the gradient of the shares to that of the scores.
void softmaxGradient(Scratch& scratch, const Adjacency& graph, const float* shares, const float* gradient,
                     Matrix expected, float* result)
{
    const auto heads = static_cast<int>(expected.columns);
    reduceRows<Sum<1>>(
        scratch, {graph, expected.rows}, heads,
        [=] __device__(const Edge& edge, int head) {
            return Sum<1>{{{shares[(edge.index * heads) + head] * gradient[(edge.index * heads) + head]}}};
        },
        StoreSum<1>{expected, {}});
    forEachEdge({graph, expected.rows}, heads, [=] __device__(const Edge& edge, int head) {
        const std::int64_t place = (edge.index * heads) + head;
        result[place] = shares[place] * (gradient[place] - expected.row(edge.target)[head]);
    });
}

void passThroughLeak(const Rows& rows, Scores additive, float* gradient)
{
    forEachEdge(rows, additive.heads, [=] __device__(const Edge& edge, int head) {
        gradient[(edge.index * additive.heads) + head] *= slopeAt(additive.sumAt(edge, head), additive.slope);
    });
}

/// The gradient of mixed scores for the end of the edges that `own` belongs to. Without `learned`, each row's part of
/// the learned row's gradient instead.
void mixedGradient(Scratch& scratch, const Adjacency& graph, EdgeNumbers ofScores, ConstMatrix others, ConstMatrix own,
                   const float* learned, float slope, Matrix output)
{
    const auto headWidth = static_cast<int>(output.columns / ofScores.heads);
    reduceRows<Sum<1>>(
        scratch, {graph, output.rows}, output.columns,
        [=] __device__(const Edge& edge, int column) {
            const float both = others.row(edge.source)[column] + own.row(edge.target)[column];
            const float factor = learned != nullptr ? learned[column] : both;
            return Sum<1>{{{ofScores.at(edge, column / headWidth) * slopeAt(both, slope) * factor}}};
        },
        StoreSum<1>{output, {}});
}

} // namespace

void CudaGpu::attend(const AttentionInputs& inputs, const Epilogue& epilogue, float* shares, Matrix output)
{
    const Attention& how = inputs.how;
    const Rows rows{inputs.graph, output.rows};
    const Dropout dropping(inputs.dropRate, inputs.seed);
    Scores scores = scoresOf(inputs, how.score == Score::Given ? inputs.atSource.data : nullptr);
    const bool takesDots = how.score == Score::Mixed || how.score == Score::Dot;
    float* room =
        shares == nullptr && (takesDots || !how.softmax) ? m_ofEdges.reserve<float>(inputs.edges * how.heads) : shares;
    if (takesDots) {
        dotScoresFor(inputs.atSource, how.heads)(rows, how.heads, inputs.atSource, inputs.atTarget,
                                                 how.score == Score::Mixed ? inputs.learned : nullptr, scores.slope,
                                                 {0, 0}, room);
        scores.stored = room;
    }
    if (!how.softmax) {
        if (!takesDots) {
            storeShares(rows, scores, nullptr, room);
        }
        weighRows(m_partials, inputs.graph, {room, how.heads, nullptr, dropping}, inputs.values.data, output, epilogue);
        return;
    }
    auto* normalizers = shares != nullptr ? m_ofRows.reserve<Normalizer>(output.rows * how.heads) : nullptr;
    (headsComeInFours(inputs.values, how.heads) ? softmaxSum<4> : softmaxSum<1>)(m_partials, rows, scores, dropping,
                                                                                 inputs.values, epilogue, output,
                                                                                 normalizers);
    if (shares != nullptr) {
        storeShares(rows, scores, normalizers, shares);
    }
}

void CudaGpu::attendBackward(const AttentionInputs& inputs, const float* shares, ConstMatrix gradient,
                             const Adjacency& outgoing, const EdgeRow* edgeNumbers, const AttentionGradients& result)
{
    const Attention& how = inputs.how;
    const Rows rows{inputs.graph, gradient.rows};
    const Dropout dropping(inputs.dropRate, inputs.seed);
    const auto scale = static_cast<float>(how.scale);
    weighRows(m_partials, outgoing, {shares, how.heads, edgeNumbers, dropping}, gradient.data, result.values);

    // Dot scores were scaled, and every stage below is linear, so their gradient can be scaled at once.
    dotScoresFor(gradient, how.heads)(rows, how.heads, inputs.values, gradient, nullptr,
                                      how.score == Score::Dot ? scale : 1, dropping, result.ofEdges);
    if (how.softmax) {
        edgeSoftmaxBackward(inputs.graph, rows.count, {shares, inputs.edges, how.heads},
                            {result.ofEdges, inputs.edges, how.heads}, {result.ofEdges, inputs.edges, how.heads});
    }
    const EdgeNumbers incoming{result.ofEdges, how.heads};
    const EdgeNumbers leaving{result.ofEdges, how.heads, edgeNumbers};
    if (how.score == Score::Additive) {
        passThroughLeak(rows, scoresOf(inputs, nullptr), result.ofEdges);
        weighRows(m_partials, inputs.graph, incoming, nullptr, result.atTarget);
        weighRows(m_partials, outgoing, leaving, nullptr, result.atSource);
    } else if (how.score == Score::Dot) {
        weighRows(m_partials, inputs.graph, incoming, inputs.atSource.data, result.atTarget);
        weighRows(m_partials, outgoing, leaving, inputs.atTarget.data, result.atSource);
    } else if (how.score == Score::Mixed) {
        // The target's gradient lends its room to the learned row's parts first.
        const Matrix& parts = result.atTarget;
        mixedGradient(m_partials, inputs.graph, incoming, inputs.atSource, inputs.atTarget, nullptr, scale, parts);
        columnSums({parts.data, parts.rows, parts.columns}, result.learned);
        mixedGradient(m_partials, inputs.graph, incoming, inputs.atSource, inputs.atTarget, inputs.learned, scale,
                      result.atTarget);
        mixedGradient(m_partials, outgoing, leaving, inputs.atTarget, inputs.atSource, inputs.learned, scale,
                      result.atSource);
    }
}

void CudaGpu::edgeSoftmax(const Adjacency& graph, std::int64_t nodes, ConstMatrix scores, Matrix shares)
{
    const Scores given{scores.data, nullptr, nullptr, static_cast<int>(scores.columns), 1};
    auto* normalizers = m_ofRows.reserve<Normalizer>(nodes * scores.columns);
    softmaxSum<1>(m_partials, {graph, nodes}, given, {0, 0}, {nullptr, 0, scores.columns}, {}, {}, normalizers);
    storeShares({graph, nodes}, given, normalizers, shares.data);
}

void CudaGpu::edgeSoftmaxBackward(const Adjacency& graph, std::int64_t nodes, ConstMatrix shares, ConstMatrix gradient,
                                  Matrix result)
{
    softmaxGradient(m_partials, graph, shares.data, gradient.data,
                    {m_ofRows.reserve<float>(nodes * shares.columns), nodes, shares.columns}, result.data);
}

void CudaGpu::edgeDots(const Adjacency& graph, ConstMatrix rows, float* dots)
{
    dotScoresFor(rows, 1)({graph, rows.rows}, 1, rows, rows, nullptr, 1, {0, 0}, dots);
}

} // namespace gnnscope::cuda
