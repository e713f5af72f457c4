#include "engine/formats/graphs/readers.h"
#include "engine/formats/text/table.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

struct Banner {
    bool hasValues = false;
    std::string symmetry;
};

struct Size {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t entries = 0;
};

Banner readBanner(const Location& file, Dataset& dataset)
{
    LineReader lines(file);
    std::optional<std::string_view> line = lines.next();
    while (line && isBlank(*line)) {
        line = lines.next();
    }
    const std::string text = lowercase(line.value_or(""));
    Fields words;
    splitFields(std::string_view(text).substr(std::min(text.find_first_not_of("% \t"), text.size())), blanks, words);
    if (words.size() < 5 || words[0] != "matrixmarket" || words[1] != "matrix") {
        throw lines.error(
            "expected a banner such as '%%MatrixMarket matrix coordinate real general'. If this is a list "
            "of edges, pass --format edges");
    }
    if (words[2] != "coordinate") {
        throw lines.error("this is a dense array. A graph must be in the coordinate format");
    }
    if (!isOneOf(words[3], "pattern real double integer unsigned-integer")) {
        throw lines.error(
            std::format("{} values cannot be weights; pattern, integer and real ones can", inQuotes(words[3])));
    }
    if (!isOneOf(words[4], "general symmetric skew-symmetric hermitian")) {
        throw lines.error(unknownName("symmetry", words[4], {"general", "symmetric", "skew-symmetric"}));
    }
    if (!trimmed(text).starts_with("%%")) {
        dataset.warnings.emplace_back("The banner has a single %, where the format has two.");
    }
    return {.hasValues = words[3] != "pattern", .symmetry = std::string(words[4])};
}

template <class Words>
std::optional<Size> sizeFrom(const Words& words)
{
    const auto isCount = [](std::string_view word) { return wholeNumber(word) >= 0; };
    if (words.size() != 3 || !std::ranges::all_of(words, isCount)) {
        return std::nullopt;
    }
    return Size{wholeNumber(words[0]).value_or(0), wholeNumber(words[1]).value_or(0),
                wholeNumber(words[2]).value_or(0)};
}

std::int64_t countRows(const Location& file)
{
    TextTable table(file);
    std::int64_t count = 0;
    while (table.next() != nullptr) {
        ++count;
    }
    return count;
}

/// Network Repository comments the size line out. Where entries have three numbers too, only their count tells.
Size readSize(TextTable& table, Dataset& dataset)
{
    Fields words;
    splitFields(table.comments().empty() ? std::string_view() : table.comments().back(), blanks, words);
    const std::optional<Size> commented = sizeFrom(words);
    const std::optional<Size> stated = table.sample().empty() ? std::nullopt : sizeFrom(table.sample().front());
    if (commented && (!stated || countRows(table.lines().file()) == commented->entries)) {
        dataset.warnings.emplace_back("The size line is commented out. It is used all the same.");
        return *commented;
    }
    table.next();
    if (!stated) {
        throw table.error("expected the size line, with the numbers of rows, columns and entries");
    }
    return *stated;
}

} // namespace

Dataset readMatrixMarket(GraphReading& reading)
{
    Dataset dataset{.format = "Matrix Market", .ids = {.first = 1}};
    const Banner banner = readBanner(reading.file, dataset);
    TextTable table(reading.file);
    const Size size = readSize(table, dataset);
    const bool bipartite = size.rows != size.columns;
    const bool skew = banner.symmetry == "skew-symmetric";
    if (bipartite && banner.symmetry != "general") {
        throw table.error(std::format("a {} matrix must be square", banner.symmetry));
    }
    const NodeId firstColumn = bipartite ? declaredNodes(reading.file, size.rows, mostEdges) : 0;
    const NodeId nodes = firstColumn + declaredNodes(reading.file, size.columns, mostEdges);

    EdgeList edges;
    while (const Fields* fields = table.next()) {
        const Fields& row = *fields;
        table.requireFields(row, banner.hasValues ? 3 : 2,
                            banner.hasValues ? "a row, a column and a value" : "a row and a column");
        if (edges.count() == size.entries) {
            throw table.error(std::format("{} entries declared, but there are more", size.entries));
        }
        edges.add(static_cast<NodeId>(table.wholeNumberIn(row[0], 1, size.rows, "row")) - 1,
                  static_cast<NodeId>(table.wholeNumberIn(row[1], 1, size.columns, "column")) - 1 + firstColumn);
        if (banner.hasValues && !reading.choice.unweighted) {
            edges.weights.push_back(table.finiteNumber(row[2], "weight"));
        }
        if (skew && edges.sources.back() == edges.targets.back()) {
            throw table.error("a skew-symmetric matrix has no entries on its diagonal");
        }
        requireRoomFor(reading.file, edges.count(), edges.count() - 1);
    }
    if (edges.count() != size.entries) {
        throw table.error(std::format("{} entries declared, {} found", size.entries, edges.count()));
    }
    edges.nodes = declaredNodes(reading.file, nodes, edges.count());
    dataset.assumptions.push_back(
        bipartite ? std::format("The matrix is {} by {}, so it is read as a bipartite graph: rows first, with edges to "
                                "the columns.",
                                size.rows, size.columns)
                  : "An entry is an edge from its row to its column.");
    if (banner.symmetry != "general") {
        edges.mirror(skew ? -1 : 1);
    }
    dataset.graph = reading.build(edges);
    return dataset;
}

} // namespace gnnscope
