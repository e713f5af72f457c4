#include "engine/formats/side_files.h"

#include "engine/formats/arrays/npy.h"
#include "engine/formats/arrays/torch_file.h"
#include "engine/formats/foreign.h"
#include "engine/formats/labels.h"
#include "engine/formats/node_rows.h"
#include "engine/formats/text/columns.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

constexpr std::string_view idWords = "id node nodeid nodes name vertex vertexid nid paperid userid";
constexpr std::string_view labelWords = "label labels class classid y target category community group mltarget";

/// Nothing for a text file.
std::optional<Array> readArray(const Location& file)
{
    if (Input input(file); !input.isArchive()) {
        if (input.readUpTo(npyMagic.size()) == npyMagic) {
            return readNpy(file);
        }
        refuseForeign(file);
        return std::nullopt;
    }
    if (const std::vector<Location> files = filesIn(file); files.size() == 1) {
        return readArray(files.front());
    }
    const TorchFile saved(file);
    return saved.tensor(saved.pickle().root(), file.text());
}

Location textFileIn(const Location& file)
{
    return holdsFiles(file) ? textFileIn(filesIn(file).front()) : file;
}

/// A table with a row for each node, perhaps under a title and a header, and perhaps with a column of ids.
class NodeTable {
public:
    explicit NodeTable(const Location& file) : m_table(textFileIn(file))
    {
        const std::vector<Cells>& rows = m_table.sample();
        if (rows.empty()) {
            throw file.error("the file is empty");
        }
        const std::size_t usual = std::max({rows[rows.size() / 2].size(), rows.back().size(), std::size_t{1}});
        for (std::size_t index = 0; index + 1 < rows.size() && m_header.empty(); ++index) {
            const bool isTitle = rows[index].size() != usual && !rows[index].empty() &&
                                 !isNumber(rows[index].front()) && !namesColumns(rows[index]);
            if (!isTitle && !namesColumns(rows[index]) && !hasWordsAboveNumbers(rows[index], rows.back())) {
                break;
            }
            m_header = isTitle || namesColumns(rows[index + 1]) ? Cells() : rows[index];
            m_table.next();
        }
        m_width = std::max(usual, m_header.size());
    }

    TextTable& table() { return m_table; }
    std::size_t width() const { return m_width; }
    /// pandas writes its row numbers first, without a name.
    bool hasIndex() const { return m_header.size() > 1 && isOneOf("x" + columnKey(m_header[0]), "x xunnamed0 xindex"); }

    std::optional<std::size_t> columnNamed(std::string_view words) const
    {
        for (const std::string_view word : split(words, ' ')) {
            if (const auto found = std::ranges::find(m_header, word, columnKey); found != m_header.end()) {
                return found - m_header.begin();
            }
        }
        return std::nullopt;
    }

private:
    static bool namesColumns(const Cells& row)
    {
        return (row.size() > 1 && (row[0].empty() || isOneOf(columnKey(row[0]), idWords))) ||
               (!row.empty() && isOneOf(columnKey(row.back()), "label labels class target category split"));
    }

    static bool hasWordsAboveNumbers(const Cells& row, const Cells& data)
    {
        for (std::size_t column = 0; column < std::min(row.size(), data.size()); ++column) {
            if (isNumber(data[column]) && !isNumber(row[column]) && !isMissing(row[column]) &&
                (row.size() == 1 || !isNumber(row[column == 0 ? 1 : 0]))) {
                return true;
            }
        }
        return false;
    }

    TextTable m_table;
    Cells m_header;
    std::size_t m_width = 0;
};

FloatTable readFeatureTable(const Location& file, Dataset& dataset)
{
    NodeTable nodes(file);
    TextTable& table = nodes.table();
    const std::optional<std::size_t> named = nodes.columnNamed(idWords);
    const std::size_t key = named.value_or(0);
    const std::size_t first = nodes.hasIndex() ? 1 : 0;
    std::vector<std::string> keys;
    FloatTable others{
        .width = static_cast<int>(std::min<std::size_t>(nodes.width() - (key < first ? 0 : first) - 1, widestRow))};
    const std::string expected = formatCount(static_cast<std::int64_t>(nodes.width()), "field");
    std::vector<std::int64_t> lines;
    while (const Fields* row = table.next()) {
        table.requireFields(*row, nodes.width(), expected);
        keys.emplace_back((*row)[key]);
        lines.push_back(table.lines().lineNumber());
        for (std::size_t column = first; column < row->size(); ++column) {
            if (column != key) {
                others.values.push_back(table.finiteNumber((*row)[column], "feature"));
            }
        }
    }
    const bool keyed =
        named || (others.width > 0 && std::ssize(keys) >= dataset.graph.nodeCount() && areNodeIds(keys, dataset));
    if (keyed && !named) {
        dataset.assumptions.push_back(
            std::format("The first column of {} is taken for the nodes' ids.", file.fileName()));
    }
    if (keyed || first > 0) {
        const std::vector<int> order =
            keyed ? rowsById(file, keys, dataset) : rowsByPosition(file, std::ssize(keys), dataset);
        if (const auto lacking = std::ranges::find(order, -1); lacking != order.end()) {
            throw file.error(std::format("it has no row for the node {}",
                                         inQuotes(dataset.ids.text(static_cast<NodeId>(lacking - order.begin())))));
        }
        return gathered(others, order);
    }
    FloatTable all{.width = others.width + 1};
    for (std::size_t row = 0; row < keys.size(); ++row) {
        const std::optional<float> value = narrowed(parseNumber<double>(table.plainNumber(keys[row])));
        if (!value) {
            throw table.lines().errorAt(lines[row],
                                        std::format("{} is not a finite number, and its column does not hold "
                                                    "the id of every node",
                                                    inQuotes(keys[row])));
        }
        all.values.push_back(*value);
        std::ranges::copy(others.row(static_cast<std::int64_t>(row)), std::back_inserter(all.values));
    }
    rowsByPosition(file, all.rowCount(), dataset);
    return all;
}

Labels readLabelTable(const Location& file, Dataset& dataset)
{
    NodeTable nodes(file);
    const std::optional<std::size_t> splitColumn = nodes.columnNamed("split");
    const std::size_t width = nodes.width() - (splitColumn ? 1 : 0);
    const std::optional<std::size_t> named = nodes.columnNamed(labelWords);
    if (!named && (width > 2 || width == 0)) {
        throw file.error(std::format("it has {} columns. Name the one with the classes label", nodes.width()));
    }
    const std::size_t labelColumn = named.value_or(nodes.width() - (splitColumn == width ? 2 : 1));
    const std::size_t key = nodes.columnNamed(idWords).value_or(labelColumn == 0 ? 1 : 0);
    LabelColumn column;
    std::vector<Part> parts;
    std::vector<std::string> keys;
    while (const Fields* row = nodes.table().next()) {
        const auto cell = [&](std::size_t index) { return index < row->size() ? (*row)[index] : ""; };
        if (row->size() > nodes.width()) {
            nodes.table().requireFields(*row, nodes.width(),
                                        formatCount(static_cast<std::int64_t>(nodes.width()), "field"));
        }
        keys.emplace_back(cell(key));
        column.add(cell(labelColumn));
        if (splitColumn) {
            const std::optional<Part> part = partNamed(cell(*splitColumn));
            if (!part) {
                throw nodes.table().error(
                    std::format("the split {} is not train, val or test", inQuotes(cell(*splitColumn))));
            }
            parts.push_back(*part);
        }
    }
    Labels labels = column.labels();
    labels.split = parts;
    const bool keyed = nodes.columnNamed(idWords) || (width > 1 && (!nodes.hasIndex() || areNodeIds(keys, dataset)));
    return gathered(labels, keyed ? rowsById(file, keys, dataset) : rowsByPosition(file, std::ssize(keys), dataset));
}

} // namespace

void addNodeFeatures(const Location& file, Dataset& dataset)
{
    if (const std::optional<Array> array = readArray(file)) {
        dataset.features = array->table();
        rowsByPosition(file, dataset.features.rowCount(), dataset);
    } else {
        dataset.features = readFeatureTable(file, dataset);
    }
    if (dataset.features.width == 0) {
        throw file.error("it holds no features");
    }
    dataset.files.push_back(file.path);
}

void addNodeLabels(const Location& file, Dataset& dataset)
{
    std::vector<Part> ownSplit = std::move(dataset.nodeLabels.split);
    if (const std::optional<Array> array = readArray(file)) {
        array->requireRows(array->rows(), "node");
        rowsByPosition(file, array->rows(), dataset);
        dataset.nodeLabels = labelsFrom(*array);
    } else {
        dataset.nodeLabels = readLabelTable(file, dataset);
    }
    if (dataset.nodeLabels.empty()) {
        throw file.error("it holds no labels");
    }
    if (dataset.nodeLabels.split.empty()) {
        dataset.nodeLabels.split = std::move(ownSplit);
    }
    dataset.files.push_back(file.path);
}

FloatTable readEdgeFeatures(const Location& file, EdgeIndex edges, bool padded)
{
    const std::optional<Array> array = readArray(file);
    if (!array) {
        return readNumbers(textFileIn(file), edges, "edge");
    }
    const bool dropsFirst = padded && array->rows() == edges + 1;
    array->requireRows(dropsFirst ? edges + 1 : edges, "edge");
    FloatTable table = array->table();
    table.values.erase(table.values.begin(), table.values.begin() + (dropsFirst ? table.width : 0));
    return table;
}

} // namespace gnnscope
