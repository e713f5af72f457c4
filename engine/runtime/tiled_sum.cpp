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
        m_arrays = {.targets = store(tiles.targets),
                    .groupStarts = store(tiles.groupStarts),
                    .sources = store(tiles.sources),
                    .masks = store(tiles.masks),
                    .weightStarts = store(tiles.weightStarts),
                    .weights = store(tiles.weights),
                    .skipsZeros = m_tiling.skipsZeros};
        for (const Step& step : inputs.plan.steps) {
            if (step.sumsNeighbours() && !m_byWidth.contains(step.width)) {
                m_byWidth[step.width] = scheduledFor(step.width);
            }
        }
    }

    void run(ConstMatrix input, const Epilogue& epilogue, Matrix output) override
    {
        m_instead ? m_instead->run(input, epilogue, output)
                  : m_kernels->aggregateTiles(m_byWidth.at(input.columns), input, epilogue, output);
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

    TileArrays scheduledFor(int width)
    {
        const int workers = m_kernels.gpu != nullptr
                                ? m_kernels.gpu->facts().multiprocessors * BlockSchedule::blocksAtOnce
                                : m_kernels.cpu.context.threads;
        const BlockSchedule schedule = scheduleBlocks(m_figures.panelSteps, width, workers, m_tiling.balancesBlocks);
        TileArrays arrays = m_arrays;
        arrays.blockStarts = store(schedule.starts);
        arrays.parts = store(schedule.parts);
        arrays.blocks = std::ssize(schedule.starts) - 1;
        return arrays;
    }

    Tiling m_tiling;
    Kernels& m_kernels;
    bool m_displaces; ///< another way of summing that the variant asks for
    TileFigures m_figures;
    Buffers m_buffers;
    TileArrays m_arrays; ///< without a schedule
    std::map<std::int64_t, TileArrays> m_byWidth;
    std::unique_ptr<Summation> m_instead;
};

} // namespace

std::unique_ptr<Summation> makeTiledSum(const Graph& matrix, const PreparedInputs& inputs, Kernels& kernels,
                                        const std::function<std::unique_ptr<Summation>()>& otherwise)
{
    return std::make_unique<TiledSum>(matrix, inputs, kernels, otherwise);
}

} // namespace gnnscope
