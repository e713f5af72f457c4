#include "engine/formats/folders/dgl_meta.h"

#include "engine/formats/text/lines.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Of `a`, `"a"` or `[a, b]`.
void appendYamlValues(std::string_view text, std::vector<std::string>& values)
{
    text = trimmed(text);
    const bool isList = text.starts_with('[') && text.ends_with(']');
    for (const std::string_view part : isList ? split(text.substr(1, text.size() - 2), ',') : std::vector{text}) {
        std::string value(trimmed(part));
        std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
        if (!value.empty()) {
            values.push_back(value);
        }
    }
}

std::vector<DglTable>* sectionNamed(std::string_view name, DglMeta& meta)
{
    const std::map<std::string_view, std::vector<DglTable>*> sections{
        {"node_data", &meta.nodes}, {"edge_data", &meta.edges}, {"graph_data", &meta.graphs}};
    return sections.contains(name) ? sections.at(name) : nullptr;
}

} // namespace

std::string DglTable::value(const std::string& key, const std::string& usual) const
{
    return values.contains(key) && !values.at(key).empty() ? values.at(key).front() : usual;
}

std::string DglTable::fileName() const
{
    return Location{.path = value("file_name", "")}.plainName();
}

std::optional<DglMeta> findDglMeta(const std::vector<Location>& files)
{
    if (std::ranges::count(files, "meta.yaml", &Location::plainName) != 1) {
        return std::nullopt;
    }
    DglMeta meta{.file = *findFile(files, "meta.yaml")};
    LineReader lines(meta.file);
    std::vector<DglTable>* section = nullptr;
    std::string key;
    while (const std::optional<std::string_view> line = lines.next()) {
        std::string_view text = trimmed(line->substr(0, line->find(" #")));
        if (text.empty() || text.starts_with('#')) {
            continue;
        }
        if (line->find_first_of(" -") > 0) {
            section = sectionNamed(text.substr(0, text.find(':')), meta);
            continue;
        }
        if (section == nullptr) {
            continue;
        }
        // A dash begins a table where a key follows it, and else an item of the latest key's list.
        const bool hasDash = text.starts_with('-');
        text = trimmed(text.substr(hasDash ? 1 : 0));
        const std::size_t colon = text.find(':');
        if (section->empty() || (hasDash && colon != std::string_view::npos)) {
            section->emplace_back();
        }
        if (colon != std::string_view::npos) {
            key = trimmed(text.substr(0, colon));
            text.remove_prefix(colon + 1);
        }
        appendYamlValues(text, section->back().values[key]);
    }
    return meta;
}

} // namespace gnnscope
