// A knowledge graph is published as one file of triples for each part of its split. They are joined into one table with
// a column for the split, which is then read as any other.
#include "engine/formats/edges/cell_kinds.h"
#include "engine/formats/edges/layout.h"
#include "engine/formats/edges/rows_above.h"
#include "engine/formats/graphs/readers.h"
#include "engine/formats/tables/labels.h"
#include "engine/formats/typed/typed_readers.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

std::string stemOfTriples(const Location& file)
{
    return std::filesystem::path(file.plainName()).stem();
}

Part partOfTriples(const Location& file)
{
    const bool isText = isOneOf(std::filesystem::path(file.plainName()).extension().string(), ".txt .tsv .csv");
    const std::string stem = stemOfTriples(file);
    return isText && !isNumber(stem) ? partNamed(stem).value_or(Part::None) : Part::None;
}

bool looksLikeTriples(const Location& file)
{
    const TextTable table(file);
    const auto isTriple = [](const Cells& row) { return row.size() == 3 && !isNumber(row[1]); };
    return !table.sample().empty() &&
           (std::ranges::any_of(table.sample(), namesTriple) || commonest(table.sample(), isTriple));
}

/// Returns the roles of the file's columns.
Roles appendTriples(const Location& file, const GraphChoice& choice, MadeTable& joinedTable, Dataset& notes)
{
    TableFile table(file);
    TextTable& text = table.text();
    if (text.sample().empty()) {
        notes.warnings.push_back(std::format("{} is empty.", file.fileName()));
        return {};
    }
    const EdgeLayout layout = findLayout(table, choice, {}, false);
    for (std::size_t row = 0; row < layout.rowsAbove; ++row) {
        text.next();
    }
    const std::string part = stemOfTriples(file);
    while (const Fields* row = text.next()) {
        if (std::ranges::equal(*row, layout.header)) {
            continue;
        }
        text.requireFields(*row, layout.roles.size(), "a head, a relation and a tail");
        if (std::ranges::any_of(*row, &std::string_view::empty)) {
            throw text.error("a part of the triple is missing");
        }
        Fields withPart = *row;
        withPart.push_back(part);
        joinedTable.addRow(withPart);
    }
    return layout.roles;
}

} // namespace

std::vector<Location> findTripleFiles(const std::vector<Location>& files, const GraphChoice& choice)
{
    std::vector<Location> found;
    for (const Part part : {Part::Training, Part::Validation, Part::Test}) {
        const auto count = std::ranges::count(files, part, partOfTriples);
        if (count == 1) {
            found.push_back(*std::ranges::find(files, part, partOfTriples));
        } else if (count > 1 || part != Part::Validation) {
            return {};
        }
    }
    const bool saysSo = choice.format == "triples" || choice.columns.find("relation") != std::string::npos;
    return saysSo || (choice.format.empty() && looksLikeTriples(found.front())) ? found : std::vector<Location>();
}

Dataset readTriples(GraphReading& reading, const std::vector<Location>& files)
{
    // The preview shows the column of the split, and hands its role back with the others.
    constexpr std::string_view splitColumn = ",split";
    GraphChoice choice = reading.choice;
    choice.format = "triples";
    if (choice.columns.ends_with(splitColumn)) {
        choice.columns.resize(choice.columns.size() - splitColumn.size());
    }
    MadeTable joinedTable{.rowName = "triple"};
    Dataset notes;
    Roles roles;
    std::vector<std::string> names;
    for (const Location& file : files) {
        const Roles own = appendTriples(file, choice, joinedTable, notes);
        if (!roles.empty() && !own.empty() && own != roles) {
            throw file.error("its columns are not those of " + files.front().fileName());
        }
        roles = own.empty() ? roles : own;
        names.push_back(reading.used.emplace_back(file).fileName());
    }
    if (roles.empty()) {
        throw reading.file.error("its files hold no triples");
    }
    std::vector<std::string> columns(roles.size());
    std::ranges::transform(roles, columns.begin(), [](Role role) { return nameOf(role); });
    choice.columns = joined(columns, ",") + std::string(splitColumn);
    choice.headerRows = 0;

    GraphReading ofAll{.file = files.front().withTable(std::move(joinedTable)),
                       .choice = choice,
                       .listener = reading.listener,
                       .threads = reading.threads};
    Dataset dataset = readEdgeTable(ofAll);
    reading.used.insert(reading.used.end(), ofAll.used.begin(), ofAll.used.end());
    std::ranges::copy(notes.warnings, std::back_inserter(dataset.warnings));
    dataset.assumptions.insert(
        dataset.assumptions.begin(),
        std::format("The graph holds the triples of {}, and keeps their split. An edge runs from the head to the tail.",
                    someOf(names)));
    return dataset;
}

} // namespace gnnscope
