#pragma once

#include "engine/graph/merged_repeats.h"
#include "engine/kernels/interface/gpu.h"

#include <numeric>

namespace gnnscope {

/// Arrays on the device that live as long as this does.
class DeviceData {
public:
    explicit DeviceData(Gpu& device) : gpu(device) {}
    ~DeviceData()
    {
        for (void* start : m_allocations) {
            gpu.release(start);
        }
    }
    DeviceData(const DeviceData&) = delete;
    DeviceData& operator=(const DeviceData&) = delete;

    /// Null if there are no items.
    template <class Item>
    Item* put(const std::vector<Item>& items)
    {
        auto* start = room<Item>(std::ssize(items));
        gpu.upload(start, items.data(), items.size() * sizeof(Item));
        return start;
    }

    template <class Item>
    Item* room(std::int64_t count)
    {
        return count == 0 ? nullptr
                          : static_cast<Item*>(m_allocations.emplace_back(gpu.allocate(count * sizeof(Item))));
    }

    Matrix matrix(std::int64_t rows, std::int64_t columns) { return {room<float>(rows * columns), rows, columns}; }

    std::vector<float> get(Matrix matrix) const
    {
        std::vector<float> numbers(matrix.rows * matrix.columns);
        gpu.download(numbers.data(), matrix.data, numbers.size() * sizeof(float));
        return numbers;
    }

    Adjacency put(const Graph& graph, bool withHubsSplit, int mostInPiece = HubPiece::mostEdges)
    {
        const HubSplit split = withHubsSplit ? splitHubs(graph, mostInPiece) : HubSplit();
        return {put(graph.offsets),
                put(graph.sources),
                put(graph.weights),
                {put(split.pieces), put(split.starts), split.starts.back(), static_cast<int>(split.starts.size()) - 1,
                 mostInPiece}};
    }

    TileArrays put(const Tiles& tiles, bool balanced, bool skipsZeros, int blocksAtOnce = BlockSchedule::blocksAtOnce)
    {
        const BlockSchedule schedule =
            scheduleBlocks(tiles.groupSteps(), gpu.facts().multiprocessors * blocksAtOnce, balanced);
        return {put(tiles.targets),
                put(tiles.sources),
                put(tiles.masks),
                put(tiles.weightStarts),
                put(tiles.weights),
                put(schedule.starts),
                put(schedule.parts),
                put(schedule.splitPanels),
                std::ssize(schedule.starts) - 1,
                std::ssize(schedule.splitPanels),
                schedule.partialCount(),
                skipsZeros};
    }

    std::unique_ptr<LibrarySum> librarySum(const Graph& graph)
    {
        const Graph merged = withRepeatsMerged(graph);
        return gpu.prepareLibrarySum({put(std::vector<std::int32_t>(merged.offsets.begin(), merged.offsets.end())),
                                      put(merged.sources), put(merged.weights), merged.edgeCount()});
    }

    Gpu& gpu;

private:
    std::vector<void*> m_allocations;
};

} // namespace gnnscope
