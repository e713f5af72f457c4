#pragma once

#include "engine/graph/hub_split.h"
#include "engine/graph/tiles.h"
#include "engine/ir/attention.h"
#include "engine/ir/model.h"
#include "engine/ir/number_format.h"
#include "engine/ir/schema.h"

#include <cstdint>

// What kernels take, on either processor. Pointers are into the memory of the one that runs them.
namespace gnnscope {

/// Row after row, without gaps.
template <class Number>
struct MatrixView {
    Number* data = nullptr;
    std::int64_t rows = 0;
    std::int64_t columns = 0;

    /// Only the CPU's sums, products and epilogues take bfloat16.
    NumberFormat format = NumberFormat::Float32;

    constexpr bool inBfloat16() const { return format == NumberFormat::Bfloat16; }
    constexpr std::int64_t roomOfRow() const { return roomOf(columns, format); }
    constexpr Number* row(std::int64_t index) const { return data + (index * roomOfRow()); }
    constexpr MatrixView someRows(std::int64_t first, std::int64_t count) const
    {
        return {row(first), count, columns, format};
    }
};

using Matrix = MatrixView<float>;
using ConstMatrix = MatrixView<const float>;

/// A HubSplit's arrays. Without pieces, no row is split.
struct HubArrays {
    const HubPiece* pieces = nullptr;
    const std::int32_t* starts = nullptr;
    std::int32_t pieceCount = 0;
    std::int32_t hubCount = 0;
    std::int32_t mostEdges = HubPiece::mostEdges; ///< that it was split with
};

/// A Graph's arrays.
struct Adjacency {
    const EdgeIndex* offsets = nullptr;
    const NodeId* sources = nullptr;
    const float* weights = nullptr; ///< null if all are 1
    HubArrays hubs;                 ///< only a GPU reads them
};

/// The arrays of Tiles and of a BlockSchedule for them.
struct TileArrays {
    const NodeId* targets = nullptr;
    const NodeId* sources = nullptr;
    const TileMask* masks = nullptr;
    const std::int32_t* weightStarts = nullptr;
    const float* weights = nullptr;
    const std::int32_t* blockStarts = nullptr;
    const PanelPart* parts = nullptr;
    const SplitPanel* splitPanels = nullptr;
    std::int64_t blocks = 0;
    std::int64_t splitCount = 0;
    std::int64_t partialCount = 0;
    bool skipsZeros = false;
};

/// Applied to a result before it is stored: relu(result + bias + addend).
struct Epilogue {
    const float* bias = nullptr;   ///< one row
    const float* addend = nullptr; ///< shaped like the result; either apart from it, or the result itself
    bool relu = false;
    NumberFormat addendFormat = NumberFormat::Float32;

    bool empty() const { return bias == nullptr && addend == nullptr && !relu; }
};

/// For one group's rows of a result that is `width` wide, where the bias has a row for each type.
inline Epilogue epilogueOf(const Epilogue& whole, const RowGroup& group, std::int64_t width)
{
    return {whole.bias != nullptr ? whole.bias + (group.type * width) : nullptr,
            whole.addend != nullptr ? whole.addend + (group.first * width) : nullptr, whole.relu};
}

/// Drops by a hash of a number's place, so that no mask is stored.
struct Dropout {
    constexpr Dropout(double rate, std::uint32_t ofPass)
        : threshold(static_cast<std::uint32_t>(rate * 0x1p32)), scale(static_cast<float>(1 / (1 - rate))), seed(ofPass)
    {
    }

    /// Zero, or what makes up for the zeros. The constants are those of MurmurHash3's finalizer.
    constexpr float factorAt(std::int64_t place) const
    {
        std::uint32_t bits = (static_cast<std::uint32_t>(place) * 0x9e3779b9U) ^ seed;
        bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
        bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
        return bits < threshold ? 0 : scale;
    }

    std::uint32_t threshold;
    float scale;
    std::uint32_t seed;
};

struct AttentionInputs {
    Attention how;
    Adjacency graph;
    ConstMatrix values;
    ConstMatrix atSource; ///< or the given scores
    ConstMatrix atTarget;
    const float* learned = nullptr; ///< of mixed scores
    double dropRate = 0;            ///< of the shares
    std::uint32_t seed = 0;
    EdgeIndex edges = 0;               ///< of the graph, for a GPU, whose offsets the host cannot read
    const EdgeRow* edgeKeys = nullptr; ///< as in LoopData
};

/// Each is shaped like its input.
struct AttentionGradients {
    float* ofEdges; ///< room for each edge and head, which ends as the gradient of given scores
    Matrix values;
    Matrix atSource;
    Matrix atTarget;
    float* learned;
};

/// `count` columns of the input from `from` on, times `scale`, fill those of the output from `to` on.
struct ColumnMove {
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::int64_t count = 0;
    float scale = 1;
};

enum class TargetLoss : std::uint8_t { Squared, Binary };

/// Weight decay is added to the gradient, as torch.optim.Adam does.
struct AdamSettings {
    double learningRate;
    double weightDecay;
    static constexpr double meanDecay = 0.9;
    static constexpr double squareDecay = 0.999;
    static constexpr double epsilon = 1e-8;
};

struct AdamState {
    float* values;
    float* mean;
    float* meanSquare;
    std::int64_t count;
};

struct AdamUpdate {
    AdamState state;
    const float* gradient;
};

} // namespace gnnscope
