// ind.NAME.allx and .ally describe the first nodes, and .tx and .ty those that .test.index lists, in its order. The
// nodes of .y train, and the 500 after them validate.
#include "engine/formats/arrays/pickled_arrays.h"
#include "engine/formats/bytes/input.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/graphs/simple_graph.h"
#include "engine/formats/tables/labels.h"
#include "engine/formats/text/columns.h"
#include "support/quantities.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

constexpr std::int64_t validationNodes = 500;

FloatTable readTable(const Location& file)
{
    const Pickle pickle(Input(file).readAll(), file.text());
    return tableFrom(pickle, &pickle.root());
}

FloatTable stacked(const Location& upper, std::int64_t upperRows, const Location& lower, std::int64_t lowerRows)
{
    FloatTable table = readTable(upper);
    const FloatTable below = readTable(lower);
    if (upperRows >= 0 && table.rowCount() != upperRows) {
        throw upper.error(
            std::format("it has {}, but the features have {}", formatCount(table.rowCount(), "row"), upperRows));
    }
    if (below.rowCount() != lowerRows || below.width != table.width) {
        throw lower.error(std::format("it is {} by {}, but {} by {} would fit the test index and {}", below.rowCount(),
                                      below.width, lowerRows, table.width, upper.fileName()));
    }
    table.values.insert(table.values.end(), below.values.begin(), below.values.end());
    return table;
}

EdgeList readNeighbours(const Location& file, NodeId described)
{
    const std::string bytes = Input(file).readAll();
    const Pickle pickle(bytes, file.text());
    const auto& items = pickle.require(&pickle.root(), Pickled::Kind::Dictionary, "a dictionary of neighbours").items;
    EdgeList edges{.nodes = static_cast<NodeId>(std::max<std::size_t>(described, items.size() / 2))};
    const auto nodeOf = [&](const Pickled* value) {
        const std::int64_t node = integerFrom(pickle, value);
        if (node < 0 || node >= edges.nodes) {
            throw file.error(std::format("the node {} is out of range: there are {}", node, edges.nodes));
        }
        return static_cast<NodeId>(node);
    };
    for (std::size_t index = 0; index < items.size(); index += 2) {
        const NodeId node = nodeOf(items[index]);
        for (const Pickled* neighbour :
             pickle.require(items[index + 1], Pickled::Kind::List, "a list of neighbours").items) {
            edges.add(node, nodeOf(neighbour));
        }
        // Keys may share one list, which no real graph's do.
        if (edges.count() > std::ssize(bytes)) {
            throw file.error("the pickle is damaged: it lists more neighbours than it has bytes");
        }
    }
    return edges;
}

} // namespace

Dataset readPlanetoid(GraphReading& reading)
{
    const std::string name = reading.file.plainName();
    const std::string prefix = name.substr(0, name.ends_with(".test.index") ? name.rfind(".test") : name.rfind('.'));
    const auto part = [&](std::string_view suffix) -> const Location& {
        return reading.part(std::format("{}.{}", prefix, suffix), "Planetoid");
    };
    const std::vector<std::int64_t> tested = readWholeNumbers(part("test.index"), 1, 0, mostNodes - 1, "node");
    const FloatTable features = stacked(part("allx"), -1, part("tx"), std::ssize(tested));
    const std::int64_t others = features.rowCount() - std::ssize(tested);
    const FloatTable classes = stacked(part("ally"), others, part("ty"), std::ssize(tested));

    const std::int64_t described = std::max(others, tested.empty() ? 0 : std::ranges::max(tested) + 1);
    const EdgeList edges = readNeighbours(part("graph"), declaredNodes(reading.file, described, features.rowCount()));
    std::vector<int> rowOf(edges.nodes, -1);
    std::iota(rowOf.begin(), rowOf.begin() + others, 0);
    for (int row = 0; row < std::ssize(tested); ++row) {
        if (std::exchange(rowOf[tested[row]], static_cast<int>(others) + row) >= 0) {
            throw part("test.index").error(std::format("node {} already has a row", tested[row]));
        }
    }

    Labels labels = labelsFrom(classes);
    const std::int64_t trained = std::min(readTable(part("y")).rowCount(), others);
    labels.split.assign(features.rowCount(), Part::Test);
    std::fill_n(labels.split.begin(), others, Part::None);
    std::fill_n(labels.split.begin(), std::min(trained + validationNodes, others), Part::Validation);
    std::fill_n(labels.split.begin(), trained, Part::Training);

    Dataset dataset{.format = "Planetoid",
                    .graph = reading.build(edges),
                    .features = gathered(features, rowOf),
                    .nodeLabels = gathered(labels, rowOf)};
    simplifyAsPygDoes(dataset, !reading.choice.asStored);
    // Its rows are the first of allx.
    reading.optionalPart(prefix + ".x");
    if (const auto gaps = std::ranges::count(rowOf, -1); gaps > 0) {
        dataset.warnings.push_back(std::format("The test index skips {}. Such a node has zero features and no label.",
                                               formatCount(gaps, "node")));
    }
    return dataset;
}

} // namespace gnnscope
