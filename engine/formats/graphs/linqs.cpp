// NAME.content lists each paper's id, features and class, and NAME.cites a cited and a citing paper on each line.
#include "engine/formats/graphs/readers.h"
#include "engine/formats/tables/labels.h"
#include "engine/formats/text/table.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

void noteTitle(const Fields& row, Dataset& dataset)
{
    dataset.assumptions.push_back(std::format("The line that begins {} is taken for a title or header.",
                                              inQuotes(row.empty() ? "" : row.front())));
}

void readPapers(const Location& file, NameTable& papers, LabelColumn& classes, Dataset& dataset)
{
    constexpr std::size_t mostTitles = 12;
    TextTable table(file);
    FloatTable& features = dataset.features;
    std::string expected;
    while (const Fields* fields = table.next()) {
        const Fields& row = *fields;
        if (papers.count() == 0) {
            if ((row.size() < 3 || !isNumber(row[1])) && dataset.assumptions.size() < mostTitles) {
                noteTitle(row, dataset);
                continue;
            }
            features.width = static_cast<int>(std::clamp<std::ptrdiff_t>(std::ssize(row) - 2, 1, widestRow));
            expected = std::format("an id, {} and a class", formatCount(features.width, "feature"));
        }
        table.requireFields(row, features.width + 2, expected);
        if (papers.findOrAdd(row.front()) != features.rowCount()) {
            throw table.error(std::format("the id {} is listed twice", inQuotes(row.front())));
        }
        for (const std::string_view field : std::span(row).subspan(1, features.width)) {
            features.values.push_back(table.finiteNumber(field, "feature"));
        }
        classes.add(row.back());
    }
    if (papers.count() == 0) {
        throw file.error("no line has an id, features and a class");
    }
}

EdgeList readCitations(const Location& file, NameTable& papers, Dataset& dataset)
{
    constexpr int mostTitles = 12;
    TextTable table(file);
    EdgeList edges;
    int titles = 0;
    while (const Fields* fields = table.next()) {
        const Fields& row = *fields;
        const auto isId = [&](std::string_view id) { return papers.find(id).has_value(); };
        if (edges.count() == 0 && titles < mostTitles && std::ranges::none_of(row, isId) &&
            (row.empty() || !wholeNumber(row.front()))) {
            ++titles;
            noteTitle(row, dataset);
            continue;
        }
        table.requireFields(row, 2, "a cited and a citing paper");
        const NodeId cited = papers.findOrAdd(row[0]);
        edges.add(papers.findOrAdd(row[1]), cited);
        requireRoomFor(file, edges.count(), edges.count() - 1);
    }
    if (edges.count() == 0) {
        throw file.error(titles > 0 ? "no line names a paper of the .content file" : "the file is empty");
    }
    edges.nodes = papers.count();
    return edges;
}

} // namespace

Dataset readLinqs(GraphReading& reading)
{
    const std::string stem = std::filesystem::path(reading.file.plainName()).stem();
    const Location& content = reading.part(stem + ".content", "LINQS");
    const Location& cites = reading.part(stem + ".cites", "LINQS");
    Dataset dataset{.format = "LINQS", .assumptions = {"An edge runs from the citing paper to the cited one."}};
    NameTable papers;
    LabelColumn classes;
    readPapers(content, papers, classes, dataset);
    const NodeId described = papers.count();
    dataset.graph = reading.build(readCitations(cites, papers, dataset));
    if (papers.count() > described) {
        dataset.warnings.push_back(
            std::format("{} has {} that {} lacks. Such a node is kept, with zero features and no label.",
                        cites.fileName(), formatCount(papers.count() - described, "dangling id"), content.fileName()));
        const std::size_t values = static_cast<std::size_t>(papers.count()) * dataset.features.width;
        requireMemory(content.text(), static_cast<double>(values * sizeof(float)));
        dataset.features.values.resize(values);
        for (NodeId node = described; node < papers.count(); ++node) {
            classes.add("");
        }
    }
    dataset.nodeLabels = classes.labels();
    dataset.ids.names.assign(papers.names().begin(), papers.names().end());
    return dataset;
}

} // namespace gnnscope
