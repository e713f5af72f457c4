// GraphML and GEXF.
#include "engine/formats/graphs/described_graph.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/text/xml_file.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <map>

namespace gnnscope {
namespace {

using Properties = DescribedGraph::Properties;

pugi::xml_node parseXml(const Location& file, std::string_view format, pugi::xml_document& document)
{
    loadXml(file, format, document);
    const std::string rootName = lowercase(format);
    const pugi::xml_node root = document.child(rootName.c_str());
    if (!root.child("graph")) {
        throw file.error(std::format("it has no <graph> inside <{}>", rootName));
    }
    return root;
}

/// Calls `visit` for each element of that name at any depth, since graphs may lie inside nodes.
template <class Visit>
void forEachBelow(const pugi::xml_node& top, std::string_view name, const Visit& visit)
{
    top.find_node([&](const pugi::xml_node& element) {
        if (element.name() == name) {
            visit(element);
        }
        return false;
    });
}

/// The attributes that a file declares for its nodes or its edges.
struct Declared {
    std::map<std::string, std::string> names; ///< by id
    Properties defaults;

    void add(const pugi::xml_node& declaration, const char* nameAttribute)
    {
        const std::string id = declaration.attribute("id").value();
        names[id] = declaration.attribute(nameAttribute).as_string(id.c_str());
        if (const pugi::xml_node usual = declaration.child("default")) {
            defaults.emplace_back(names[id], usual.text().get());
        }
    }
};

Properties propertiesInGraphMl(const pugi::xml_node& element, const Declared& declared)
{
    Properties properties = declared.defaults;
    for (const pugi::xml_node& data : element.children("data")) {
        if (const auto name = declared.names.find(data.attribute("key").value()); name != declared.names.end()) {
            properties.emplace_back(name->second, data.text().get());
        }
    }
    return properties;
}

Properties propertiesInGexf(const pugi::xml_node& element, const Declared& declared)
{
    Properties properties = declared.defaults;
    for (const pugi::xml_node& value : element.child("attvalues").children("attvalue")) {
        const std::string id = value.attribute(value.attribute("for").empty() ? "id" : "for").value();
        // NetworkX numbers the repeats of an edge so.
        if (const auto name = declared.names.find(id); name != declared.names.end() && name->second != "networkx_key") {
            properties.emplace_back(name->second, value.attribute("value").value());
        }
    }
    for (const auto& [attribute, name] : {std::pair("weight", "weight"), std::pair("kind", "relation"),
                                          std::pair("start", "time"), std::pair("timestamp", "time")}) {
        if (const pugi::xml_attribute given = element.attribute(attribute)) {
            properties.emplace_back(name, given.value());
        }
    }
    return properties;
}

} // namespace

Dataset readGraphMl(GraphReading& reading)
{
    pugi::xml_document document;
    const pugi::xml_node root = parseXml(reading.file, "GraphML", document);
    std::map<std::string, Declared> declared;
    for (const pugi::xml_node& key : root.children("key")) {
        // yEd's keys hold drawings.
        for (const char* kind : {"node", "edge"}) {
            if (isOneOf(key.attribute("for").as_string("all"), std::format("all {}", kind)) &&
                key.attribute("yfiles.type").empty()) {
                declared[kind].add(key, "attr.name");
            }
        }
    }
    forEachBelow(root, "hyperedge",
                 [&](const pugi::xml_node&) { throw reading.file.error("it has hyperedges, which are not read"); });
    DescribedGraph described(reading);
    const bool isCollection = !root.child("graph").next_sibling("graph").empty();
    int number = 0;
    for (const pugi::xml_node& graph : root.children("graph")) {
        const auto propertiesOf = [&](const pugi::xml_node& element) {
            Properties properties = propertiesInGraphMl(element, declared[element.name()]);
            if (isCollection) {
                properties.emplace_back("graph", std::to_string(number));
            }
            return properties;
        };
        forEachBelow(graph, "node", [&](const pugi::xml_node& node) {
            described.addNode(node.attribute("id").value(), propertiesOf(node));
        });
        forEachBelow(graph, "edge", [&](const pugi::xml_node& edge) {
            const bool usuallyDirected =
                edge.parent().attribute("edgedefault").value() != std::string_view("undirected");
            described.addEdge(edge.attribute("source").value(), edge.attribute("target").value(),
                              edge.attribute("directed").as_bool(usuallyDirected), propertiesOf(edge));
        });
        ++number;
    }
    document.reset();
    return described.read("GraphML");
}

Dataset readGexf(GraphReading& reading)
{
    pugi::xml_document document;
    const pugi::xml_node graph = parseXml(reading.file, "GEXF", document).child("graph");
    std::map<std::string, Declared> declared;
    for (const pugi::xml_node& group : graph.children("attributes")) {
        for (const pugi::xml_node& attribute : group.children("attribute")) {
            declared[group.attribute("class").value()].add(attribute, "title");
        }
    }
    DescribedGraph described(reading);
    forEachBelow(graph, "node", [&](const pugi::xml_node& node) {
        described.addNode(node.attribute("id").value(), propertiesInGexf(node, declared["node"]));
    });
    const char* usualType = graph.attribute("defaultedgetype").as_string("undirected");
    bool hasSpells = false;
    forEachBelow(graph, "edge", [&](const pugi::xml_node& edge) {
        hasSpells = hasSpells || !edge.child("spells").empty() || !edge.attribute("end").empty();
        described.addEdge(edge.attribute("source").value(), edge.attribute("target").value(),
                          edge.attribute("type").as_string(usualType) == std::string_view("directed"),
                          propertiesInGexf(edge, declared["edge"]));
    });
    document.reset();
    Dataset dataset = described.read("GEXF");
    if (hasSpells) {
        dataset.warnings.emplace_back("The edges' spells and ends are not used.");
    }
    return dataset;
}

} // namespace gnnscope
