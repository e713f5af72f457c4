#include "app/ui/highlighter.h"

#include "app/charts/look.h"

#include <format>

namespace gnnscope {

Highlighter::Highlighter(QTextDocument* text, std::string_view keywords, std::string_view functions)
    : QSyntaxHighlighter(text)
{
    for (const auto& [pattern, colour] :
         std::initializer_list<std::pair<std::string, Colour>>{{R"(\b\d+\.?\d*(e[-+]?\d+)?\b)", look::bad},
                                                               {std::format(R"(\b({})(?=\())", functions), 0x1f5fc4},
                                                               {std::format(R"(\b({})\b)", keywords), 0x7b2fa8},
                                                               {R"("[^"]*")", look::good},
                                                               {"#.*", look::quiet}}) {
        m_rules.emplace_back(QRegularExpression(toQt(pattern)), colour);
    }
}

void Highlighter::highlightBlock(const QString& line)
{
    for (const auto& [pattern, colour] : m_rules) {
        for (const QRegularExpressionMatch& match : pattern.globalMatch(line)) {
            setFormat(static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength()), colour);
        }
    }
}

} // namespace gnnscope
