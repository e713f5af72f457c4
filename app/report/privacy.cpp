#include "app/report/privacy.h"

#include "support/text.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <regex>

namespace gnnscope {
namespace {

void hide(std::string& text)
{
    if (const char* home = std::getenv("HOME"); home != nullptr && std::string_view(home).size() > 1) {
        text = replaced(text, (std::filesystem::path(home) / "").string(), "~/");
    }
    // Records from a class or a cluster name other people's folders. A shell expands no ~ inside quotes.
    static const std::regex others(R"((/[\w.-]{1,32}){0,3}/(home|Users)/[^/\s']{1,64}/)");
    static const std::regex user(R"(--host ('?)[^@\s]{1,64}@)");
    if (text.find('/') != std::string::npos || text.find('@') != std::string::npos) {
        text = replaced(std::regex_replace(std::regex_replace(text, others, "~/"), user, "--host $1"), " '~/", " ~/'");
    }
}

void hideInChart(Chart& chart)
{
    hide(chart.note);
    for (Table::Row& row : chart.table.rows) {
        for (Cell& cell : row.cells) {
            hide(cell.text);
            hide(cell.tip);
        }
    }
}

} // namespace

void hideHomeFolders(Document& document)
{
    for (Document::Block& block : document.blocks) {
        std::visit(EachOf{[](Document::Items& items) { std::ranges::for_each(items.texts, hide); },
                          [](Chart& chart) { hideInChart(chart); }, [](auto& other) { hide(other.text); }},
                   block);
    }
}

} // namespace gnnscope
