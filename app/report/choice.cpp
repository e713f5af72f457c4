#include "app/report/choice.h"

#include "app/views/views.h"
#include "profiling/records_json.h"
#include "support/errors.h"
#include "support/json.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

namespace gnnscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FigureStyle, widthInches, heightInches, font, fontPoints, showsTitle,
                                                showsNote)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ReportChoice, comparisons, sweeps, lessons, machines, sections, chart,
                                                title, notes, showsPaths, pins, grouping, axes, figure)

std::vector<std::string> sectionNames()
{
    std::vector<std::string> names = tabNames();
    names.emplace_back("Method");
    return names;
}

ReportFormat formatOf(const std::string& file, const ReportChoice& choice)
{
    using enum ReportFormat;
    static const std::map<std::string, ReportFormat> formats{{".html", Html}, {".pdf", Pdf},   {".md", Markdown},
                                                             {".csv", Csv},   {".tex", Latex}, {".svg", Svg},
                                                             {".png", Png}};
    const auto found = formats.find(lowercase(std::filesystem::path(file).extension().string()));
    if (found == formats.end() || (choice.chart.empty() && (found->second == Svg || found->second == Png))) {
        throw InputError(file +
                         ": the name must end in .html, .pdf, .md, .csv or .tex, or for one chart in .svg or .png");
    }
    return found->second;
}

std::string encode(const ReportChoice& choice)
{
    return jsonText(choice);
}

ReportChoice decodeChoice(std::string_view json)
{
    return parseJson(json);
}

} // namespace gnnscope
