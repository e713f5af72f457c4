#include "engine/graph/feature_rows.h"

#include "support/errors.h"

#include <cmath>
#include <format>
#include <fstream>
#include <numeric>

namespace gnnscope {

std::filesystem::path fileOfPart(const std::filesystem::path& folder, int part, std::string_view name)
{
    return folder / std::format("part-{}", part) / name;
}

FloatTable someRowsOf(const FloatTable& table, std::span<const NodeId> rows)
{
    FloatTable some{.width = table.width};
    some.values.reserve(rows.size() * table.width);
    for (const NodeId row : rows) {
        const std::span<const float> numbers = table.row(row);
        some.values.insert(some.values.end(), numbers.begin(), numbers.end());
    }
    return some;
}

FloatTable featureRowsOf(const Dataset& dataset, std::span<const NodeId> nodes)
{
    if (!dataset.featuresOnDisk) {
        return someRowsOf(dataset.features, nodes);
    }
    const StoredParts& parts = *dataset.parts;
    const Ownership& ownership = parts.ownership;
    const int width = dataset.features.width;
    requireMemory("the features", static_cast<double>(nodes.size() * width * sizeof(float)));
    FloatTable table{.width = width, .values = std::vector<float>(nodes.size() * width)};

    // In the order of the files, so that a whole part is one pass over its file.
    std::vector<NodeId> rows(nodes.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, [&](NodeId row) { return ownership.placeOf[nodes[row]]; });
    const auto rowBytes = static_cast<std::int64_t>(parts.width * sizeof(float));
    std::ifstream file;
    int openPart = -1;
    NodeId nextPlace = -1;
    for (const NodeId row : rows) {
        const NodeId place = ownership.placeOf[nodes[row]];
        if (const int part = ownership.partAt(place); part != openPart) {
            file = std::ifstream(fileOfPart(parts.folder, part, "features.npy"), std::ios::binary);
            openPart = part;
            nextPlace = -1;
        }
        if (place != nextPlace) {
            file.seekg(npyHeaderBytes + ((place - ownership.starts[openPart]) * rowBytes));
        }
        nextPlace = place + 1;
        const std::span<float> numbers = std::span(table.values).subspan(static_cast<std::size_t>(row) * width, width);
        file.read(reinterpret_cast<char*>(numbers.data()), rowBytes);
        if (!file || !std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) {
            throw InputError(std::format("{}: {}", fileOfPart(parts.folder, openPart, "features.npy").string(),
                                         file ? "it holds a number that is not finite" : "it is missing or cut short"));
        }
        std::ranges::copy_backward(dataset.appendedColumns.row(nodes[row]), numbers.end());
    }
    return table;
}

FloatTable firstColumnsOf(const FloatTable& table, int width)
{
    FloatTable columns{.width = width};
    columns.values.reserve(table.rowCount() * width);
    for (std::int64_t row = 0; row < table.rowCount(); ++row) {
        std::ranges::copy(table.row(row).first(width), std::back_inserter(columns.values));
    }
    return columns;
}

} // namespace gnnscope
