#include "engine/graph/tile_figures.h"
#include "engine/runtime/summation.h"
#include "support/quantities.h"

#include <format>
#include <numeric>

namespace gnnscope {
namespace {

class TiledSum final : public Summation {
public:
    TiledSum(const Graph& matrix, const PreparedInputs& inputs, Kernels& kernels,
             const std::function<std::unique_ptr<Summation>()>& otherwise)
        : m_tiling(inputs.tuning.tiling),
          m_kernels(kernels),
          m_displaces(inputs.tuning.walk != Walk() || inputs.tuning.cusparse)
    {
        std::vector<NodeId> rows(matrix.nodeCount());
        std::iota(rows.begin(), rows.end(), 0);
        const Tiles tiles = reshapeIntoTiles(matrix, m_tiling.clustersRows ? clusterRows(matrix) : rows);
        m_figures = figuresOf(tiles, matrix, inputs.order);
        if (m_figures.fill() < m_tiling.leastFill) {
            m_instead = otherwise();
            return;
        }
        const int workers = kernels.gpu != nullptr ? kernels.gpu->facts().multiprocessors * BlockSchedule::blocksAtOnce
                                                   : kernels.cpu.context.threads;
        const BlockSchedule schedule = scheduleBlocks(m_figures.groupSteps, workers, m_tiling.balancesBlocks);
        m_arrays = {.targets = store(tiles.targets),
                    .sources = store(tiles.sources),
                    .masks = store(tiles.masks),
                    .weightStarts = store(tiles.weightStarts),
                    .weights = store(tiles.weights),
                    .blockStarts = store(schedule.starts),
                    .parts = store(schedule.parts),
                    .splitPanels = store(schedule.splitPanels),
                    .blocks = std::ssize(schedule.starts) - 1,
                    .splitCount = std::ssize(schedule.splitPanels),
                    .partialCount = schedule.partialCount(),
                    .skipsZeros = m_tiling.skipsZeros};
    }

    void run(ConstMatrix input, const Epilogue& epilogue, Matrix output) override
    {
        m_instead ? m_instead->run(input, epilogue, output)
                  : m_kernels->aggregateTiles(m_arrays, input, epilogue, output);
    }

    void describe(Run& run) const override
    {
        run.tiles = m_figures;
        noteTileFigures(m_figures, run.metrics);
        if (m_instead) {
            run.notes.push_back(std::format("Its tiles would be {} full, which is under {}, so it sums without them.",
                                            formatShare(m_figures.fill()),
                                            formatShare(m_tiling.leastFill.value_or(0))));
        } else if (m_displaces) {
            run.notes.emplace_back("Its sums use the tiles, so its other switches for sums have no effect.");
        }
    }

private:
    template <class Item>
    const Item* store(const std::vector<Item>& items)
    {
        return m_buffers.emplace_back(m_kernels.device.store<Item>(items)).template as<Item>();
    }

    Tiling m_tiling;
    Kernels& m_kernels;
    bool m_displaces; ///< another way of summing that the variant asks for
    TileFigures m_figures;
    Buffers m_buffers;
    TileArrays m_arrays;
    std::unique_ptr<Summation> m_instead;
};

} // namespace

std::unique_ptr<Summation> makeTiledSum(const Graph& matrix, const PreparedInputs& inputs, Kernels& kernels,
                                        const std::function<std::unique_ptr<Summation>()>& otherwise)
{
    return std::make_unique<TiledSum>(matrix, inputs, kernels, otherwise);
}

} // namespace gnnscope
