#include "app/report/text_formats.h"

namespace gnnscope {

bool isPlainText(ReportFormat format)
{
    return format == ReportFormat::Markdown || format == ReportFormat::Csv || format == ReportFormat::Latex;
}

std::string plainText(const Document& document, ReportFormat format)
{
    if (format == ReportFormat::Markdown) {
        return markdownOf(document);
    }
    return format == ReportFormat::Csv ? csvOf(document) : latexOf(document);
}

} // namespace gnnscope
