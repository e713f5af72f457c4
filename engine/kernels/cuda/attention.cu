// Attention, with at most one number for each edge and head. Forward, additive scores, their softmax and the sum are
// one kernel; scores that take a dot product are worked out before it.
#include "engine/kernels/cuda/weighted_rows.cuh"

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
    static constexpr bool hasHeads = true;
    const float* numbers;
    int heads;
    const EdgeRow* places = nullptr; ///< of a transpose's edges
    PassDropout dropout{};

    __device__ float at(const Edge& edge, int head) const
    {
        const std::int64_t place = ((places != nullptr ? places[edge.index] : edge.index) * heads) + head;
        return numbers[place] * dropout.factorAt(place);
    }

    template <int lanes, class State>
    __device__ float of(const Edge& edge, int head, bool present, State& /*total*/) const
    {
        return present ? at(edge, head) : 0;
    }
};

/// Each lane scores one edge. Its weight is the score's power, relative to the largest score of the row so far.
struct Powers {
    static constexpr bool hasHeads = true;
    Scores scores;
    PassDropout dropout;

    template <int lanes, class State>
    __device__ float of(const Edge& edge, int head, bool present, State& total) const
    {
        const float score = present ? scores.at(edge, head) : -INFINITY;
        const float largest =
            fmaxf(total.largest, overTeam<lanes>(score, [](float own, float other) { return fmaxf(own, other); }));
        const float shrink = expf(total.largest - largest);
        const float power = expf(score - largest);
        // Until the end, a lane has only its own edges' powers.
        total = {total.values * shrink, largest, (total.powers * shrink) + power};
        return power * dropout.factorAt((edge.index * scores.heads) + head);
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
               float scale, PassDropout dropout, float* scores)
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

/// Without an output, it only stores the normalizers.
template <int count>
struct StoreSoftmaxSum {
    Matrix output;
    Epilogue epilogue;
    Normalizer* normalizers;
    int heads;
    int headWidth;

    __device__ void operator()(const SoftmaxSum<count>& total, std::int64_t row, int column) const
    {
        const float inverse = total.powers == 0 ? 0 : 1 / total.powers;
        if (output.data != nullptr) {
            storeResult(total.values * inverse, epilogue, output, row, column);
        }
        if (normalizers != nullptr && column % headWidth == 0) {
            normalizers[(row * heads) + (column / headWidth)] = {total.largest, inverse};
        }
    }
};

template <int count>
void softmaxSum(Scratch& scratch, const GpuTuning& tuning, const Rows& rows, const Powers& powers, ConstMatrix values,
                const Epilogue& epilogue, Matrix output, Normalizer* normalizers)
{
    const int heads = powers.scores.heads;
    weighRows<SoftmaxSum<count>>(
        scratch, tuning, rows, values, heads, powers,
        StoreSoftmaxSum<count>{output, epilogue, normalizers, heads, static_cast<int>(values.columns / heads)});
}

void findNormalizers(Scratch& scratch, const Rows& rows, Scores scores, Normalizer* normalizers)
{
    reduceRows<SoftmaxSum<1>>(
        scratch, rows, scores.heads,
        [=] __device__(const Edge& edge, int head) { return SoftmaxSum<1>{{}, scores.at(edge, head), 1}; },
        StoreSoftmaxSum<1>{{}, {}, normalizers, scores.heads, 1});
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

/// The sources' rows, with each head weighted by its own number.
void sumByHeads(Scratch& scratch, const GpuTuning& tuning, const Adjacency& graph, const EdgeNumbers& weights,
                ConstMatrix input, Matrix output, const Epilogue& epilogue = {})
{
    if (headsComeInFours(input, weights.heads)) {
        weighRows<Sum<4>>(scratch, tuning, {graph, output.rows}, input, weights.heads, weights,
                          StoreSum<4>{output, epilogue});
    } else {
        weighRows<Sum<1>>(scratch, tuning, {graph, output.rows}, input, weights.heads, weights,
                          StoreSum<1>{output, epilogue});
    }
}

void sumNumbers(Scratch& scratch, const Adjacency& graph, EdgeNumbers numbers, Matrix output)
{
    reduceRows<Sum<1>>(
        scratch, {graph, output.rows}, output.columns,
        [=] __device__(const Edge& edge, int head) { return Sum<1>{{{numbers.at(edge, head)}}}; },
        StoreSum<1>{output, {}});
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
    const PassDropout dropping = dropoutFor({inputs.dropRate, inputs.seed}, inputs.seed);
    Scores scores = scoresOf(inputs, how.score == Score::Given ? inputs.atSource.data : nullptr);
    const bool takesDots = how.score == Score::Mixed || how.score == Score::Dot;
    float* room =
        shares == nullptr && (takesDots || !how.softmax) ? m_ofEdges.reserve<float>(inputs.edges * how.heads) : shares;
    if (takesDots) {
        dotScoresFor(inputs.atSource, how.heads)(rows, how.heads, inputs.atSource, inputs.atTarget,
                                                 how.score == Score::Mixed ? inputs.learned : nullptr, scores.slope, {},
                                                 room);
        scores.stored = room;
    }
    if (!how.softmax) {
        if (!takesDots) {
            storeShares(rows, scores, nullptr, room);
        }
        sumByHeads(m_partials, tuning, inputs.graph, {room, how.heads, nullptr, dropping}, inputs.values, output,
                   epilogue);
        return;
    }
    auto* normalizers = shares != nullptr ? m_ofRows.reserve<Normalizer>(output.rows * how.heads) : nullptr;
    (headsComeInFours(inputs.values, how.heads) ? softmaxSum<4> : softmaxSum<1>)(m_partials, tuning, rows,
                                                                                 {scores, dropping}, inputs.values,
                                                                                 epilogue, output, normalizers);
    if (shares != nullptr) {
        storeShares(rows, scores, normalizers, shares);
    }
}

void CudaGpu::attendBackward(const AttentionInputs& inputs, const float* shares, ConstMatrix gradient,
                             const Adjacency& outgoing, const EdgeRow* edgeNumbers, const AttentionGradients& result)
{
    const Attention& how = inputs.how;
    const Rows rows{inputs.graph, gradient.rows};
    const PassDropout dropping = dropoutFor({inputs.dropRate, inputs.seed}, inputs.seed);
    const auto scale = static_cast<float>(how.scale);
    sumByHeads(m_partials, tuning, outgoing, {shares, how.heads, edgeNumbers, dropping}, gradient, result.values);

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
        sumNumbers(m_partials, inputs.graph, incoming, result.atTarget);
        sumNumbers(m_partials, outgoing, leaving, result.atSource);
    } else if (how.score == Score::Dot) {
        sumByHeads(m_partials, tuning, inputs.graph, incoming, inputs.atSource, result.atTarget);
        sumByHeads(m_partials, tuning, outgoing, leaving, inputs.atTarget, result.atSource);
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
    findNormalizers(m_partials, {graph, nodes}, given, normalizers);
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
    dotScoresFor(rows, 1)({graph, rows.rows}, 1, rows, rows, nullptr, 1, {}, dots);
}

} // namespace gnnscope::cuda
