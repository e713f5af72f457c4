// GML is a list of keys with values, and a value is a number, a text in quotes or such a list in brackets.
#include "engine/formats/bytes/input.h"
#include "engine/formats/graphs/described_graph.h"
#include "engine/formats/graphs/readers.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <map>

namespace gnnscope {
namespace {

class GmlReader {
public:
    explicit GmlReader(GraphReading& reading)
        : m_reading(reading), m_text(Input(reading.file).readAll()), m_rest(m_text)
    {
        constexpr double growth = 16;
        requireMemory(reading.file.text(), growth * static_cast<double>(m_text.size()));
        m_rest.remove_prefix(m_rest.starts_with("\xef\xbb\xbf") ? 3 : 0);
    }

    Dataset read()
    {
        int graphs = 0;
        for (std::string_view key = nextWord(); !key.empty(); key = nextWord()) {
            if (const std::string_view value = nextValue(); value == "[") {
                key == "graph" && graphs++ == 0 ? readGraph() : skipList();
            }
        }
        Dataset dataset = describe();
        if (graphs > 1) {
            dataset.warnings.push_back(std::format("The file holds {} graphs, and only the first is used.", graphs));
        }
        return dataset;
    }

private:
    using Record = std::map<std::string, std::string>;

    InputError error(std::string_view cause) const
    {
        return m_reading.file.error(
            std::format("line {}: {}", 1 + std::count(m_text.begin(), m_text.end() - std::ssize(m_rest), '\n'), cause));
    }

    /// Empty at the end. A text keeps its quotes.
    std::string_view nextWord()
    {
        constexpr std::string_view spaces = " \t\r\n";
        const auto take = [&](std::size_t count) {
            const std::string_view taken = m_rest.substr(0, count);
            m_rest.remove_prefix(taken.size());
            return taken;
        };
        for (take(m_rest.find_first_not_of(spaces)); m_rest.starts_with('#'); take(m_rest.find_first_not_of(spaces))) {
            take(m_rest.find('\n'));
        }
        if (m_rest.starts_with('"')) {
            const std::size_t closing = m_rest.find('"', 1);
            return closing != std::string_view::npos ? take(closing + 1) : throw error("a quote is never closed");
        }
        return take(std::max<std::size_t>(m_rest.find_first_of(" \t\r\n[]"), 1));
    }

    std::string_view nextValue()
    {
        const std::string_view value = nextWord();
        return !value.empty() && value != "]" ? value : throw error("a key has no value, or the file is cut short");
    }

    /// Empty at the bracket that closes the list.
    std::string_view nextKey()
    {
        const std::string_view key = nextWord();
        if (key.empty()) {
            throw error("a bracket is never closed: the file may be cut short");
        }
        return key == "]" ? "" : key;
    }

    void skipList()
    {
        for (std::int64_t depth = 1; depth > 0;) {
            const std::string_view word = nextKey();
            depth += word.empty() ? -1 : (word == "[" ? 1 : 0);
        }
    }

    /// A key that repeats makes a list, as NetworkX writes one. Inner lists hold drawings.
    Record readRecord()
    {
        Record record;
        for (std::string_view key = nextKey(); !key.empty(); key = nextKey()) {
            const std::string_view value = nextValue();
            if (value == "[") {
                skipList();
            } else if (value != "\"_networkx_list_start\"") {
                std::string& known = record[std::string(key)];
                known.append(known.empty() ? "" : ", ")
                    .append(value.starts_with('"') ? value.substr(1, value.size() - 2) : value);
            }
        }
        return record;
    }

    void readGraph()
    {
        for (std::string_view key = nextKey(); !key.empty(); key = nextKey()) {
            const std::string_view value = nextValue();
            if (value != "[") {
                m_directed = key == "directed" ? value != "0" : m_directed;
            } else if (key == "node" || key == "edge") {
                (key == "node" ? m_nodes : m_edges).push_back(readRecord());
            } else {
                skipList();
            }
        }
    }

    Dataset describe()
    {
        const auto takeFrom = [](Record& record, const std::string& key) {
            const auto entry = record.extract(key);
            return entry ? entry.mapped() : "";
        };
        // Where the labels tell the nodes apart, they are their names, as in NetworkX.
        NameTable labels;
        for (const Record& node : m_nodes) {
            if (node.contains("label") && !node.at("label").empty()) {
                labels.findOrAdd(node.at("label"));
            }
        }
        const bool labelsName = labels.count() == std::ssize(m_nodes);
        DescribedGraph described(m_reading);
        std::map<std::string, std::string> names;
        for (Record& node : m_nodes) {
            const std::string id = takeFrom(node, "id");
            const auto [named, isNew] = names.emplace(id, labelsName ? takeFrom(node, "label") : id);
            if (!isNew) {
                throw m_reading.file.error(std::format("the id {} is listed twice", inQuotes(id)));
            }
            described.addNode(named->second, {node.begin(), node.end()});
        }
        for (Record& edge : m_edges) {
            const auto endOf = [&](const std::string& key) {
                const std::string id = takeFrom(edge, key);
                return names.contains(id) ? names.at(id)
                                          : throw m_reading.file.error(std::format(
                                                "an edge has the {} {}, which is no node's id", key, inQuotes(id)));
            };
            const std::string source = endOf("source");
            const std::string target = endOf("target");
            edge.erase("key");
            described.addEdge(source, target, m_directed, {edge.begin(), edge.end()});
        }
        return described.read("GML");
    }

    GraphReading& m_reading;
    std::string m_text;
    std::string_view m_rest;
    bool m_directed = false;
    std::vector<Record> m_nodes;
    std::vector<Record> m_edges;
};

} // namespace

Dataset readGml(GraphReading& reading)
{
    return GmlReader(reading).read();
}

} // namespace gnnscope
