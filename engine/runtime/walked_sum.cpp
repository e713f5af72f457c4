#include "engine/runtime/summation.h"

#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/row_moves.h"
#include "engine/runtime/cost.h"

namespace gnnscope {
namespace {

class WalkedSum final : public Summation {
public:
    WalkedSum(const Graph& matrix, const Walk& walk, std::int64_t tileRows, Kernels& kernels);

    void run(ConstMatrix input, const Epilogue& epilogue, Matrix output) override;

    Adjacency plainMatrix() const override
    {
        const Tile& all = m_tiles.front();
        return {all.offsets.as<EdgeIndex>(), all.sources.as<NodeId>(), all.weights.data()};
    }

private:
    struct Tile {
        Buffer offsets;
        Buffer sources;
        Buffer weights;
        Buffer targets;
        NodeId firstSource = 0;
    };

    void addTile(const Graph& edges, std::span<const NodeId> targets, NodeId firstSource);

    Walk m_walk;
    Device& m_device;
    const KernelContext& m_context;
    std::vector<Tile> m_tiles; ///< the first has every row, and the others only those that they add to
};

WalkedSum::WalkedSum(const Graph& matrix, const Walk& walk, std::int64_t tileRows, Kernels& kernels)
    : m_walk(walk), m_device(kernels.device), m_context(kernels.cpu.context)
{
    if (matrix.nodeCount() <= tileRows) {
        addTile(matrix, {}, 0);
        return;
    }
    std::vector<Graph> tiles((matrix.nodeCount() + tileRows - 1) / tileRows);
    std::vector<std::vector<NodeId>> targets(tiles.size());
    for (NodeId target = 0; target < matrix.nodeCount(); ++target) {
        tiles.front().offsets.push_back(tiles.front().edgeCount());
        for (EdgeIndex edge = matrix.offsets[target]; edge < matrix.offsets[target + 1]; ++edge) {
            const std::size_t index = matrix.sources[edge] / tileRows;
            Graph& tile = tiles[index];
            if (index > 0 && (targets[index].empty() || targets[index].back() != target)) {
                targets[index].push_back(target);
                tile.offsets.push_back(tile.edgeCount());
            }
            ++tile.offsets.back();
            tile.sources.push_back(static_cast<NodeId>(matrix.sources[edge] % tileRows));
            tile.weights.resize(matrix.weights.empty() ? 0 : tile.sources.size(), matrix.weight(edge));
        }
    }
    for (std::int64_t index = 0; index < std::ssize(tiles); ++index) {
        if (index == 0 || !targets[index].empty()) {
            addTile(std::exchange(tiles[index], {}), targets[index], static_cast<NodeId>(index * tileRows));
        }
    }
}

void WalkedSum::addTile(const Graph& edges, std::span<const NodeId> targets, NodeId firstSource)
{
    Tile& tile =
        m_tiles.emplace_back(Tile{.offsets = m_device.store<EdgeIndex>(edges.offsets),
                                  .weights = edges.weights.empty() ? Buffer() : m_device.store<float>(edges.weights),
                                  .targets = targets.empty() ? Buffer() : m_device.store<NodeId>(targets),
                                  .firstSource = firstSource});
    if (m_walk.indexBytes == 2) {
        std::vector<NodeId> padded = edges.sources;
        padded.push_back(0);
        tile.sources = m_device.store<std::int16_t>(padded);
    } else {
        tile.sources = m_walk.indexBytes == 4 ? m_device.store<NodeId>(edges.sources)
                                              : m_device.store<std::int64_t>(edges.sources);
    }
}

void WalkedSum::run(ConstMatrix input, const Epilogue& epilogue, Matrix output)
{
    const std::int64_t width = input.columns;
    const std::int64_t blockColumns = blockColumnsFor(m_walk, width);
    const bool apart = m_walk.layout != Layout::RowMajor;
    const std::int64_t itemBytes = m_walk.bfloat16 ? 2 : 4;
    Buffer packed;
    if (apart || (m_walk.bfloat16 && !input.inBfloat16())) {
        packed = m_device.allocateBytes(input.rows * width * itemBytes);
        packBlocks(m_context, input, apart ? blockColumns : width, m_walk.bfloat16, packed.data());
    }
    const auto* start =
        static_cast<const std::byte*>(packed.defined() ? packed.data() : static_cast<const void*>(input.data));
    const bool whole = m_tiles.size() == 1;
    for (std::int64_t first = 0; first < width; first += blockColumns) {
        const std::int64_t count = std::min(blockColumns, width - first);
        const ColumnBlock block{.input = start + (first * (apart ? input.rows : 1) * itemBytes),
                                .stride = apart ? count : width,
                                .bfloat16 = m_walk.bfloat16,
                                .first = first,
                                .count = count};
        for (const Tile& tile : m_tiles) {
            const bool adds = tile.targets.defined();
            aggregateTile(m_context,
                          {.offsets = tile.offsets.as<EdgeIndex>(),
                           .sources = tile.sources.data(),
                           .indexBytes = m_walk.indexBytes,
                           .firstSource = tile.firstSource,
                           .weights = tile.weights.data(),
                           .targets = adds ? tile.targets.as<NodeId>() : nullptr,
                           .rows = adds ? tile.targets.count() : output.rows},
                          block, whole ? epilogue : Epilogue(), output);
        }
    }
    if (!whole && !epilogue.empty()) {
        pointwise(m_context, {output.data, output.rows, width}, epilogue, output);
    }
}

} // namespace

std::unique_ptr<Summation> makeWalkedSum(const Graph& matrix, const Walk& walk, std::int64_t tileRows, Kernels& kernels)
{
    return std::make_unique<WalkedSum>(matrix, walk, tileRows, kernels);
}

} // namespace gnnscope
