#include "app/ui/highlighter.h"

#include "app/charts/look.h"

#include <format>

namespace gnnscope {

Highlighter::Highlighter(QTextDocument* text, std::string_view keywords, std::string_view functions)
    : QSyntaxHighlighter(text)
{
    // Middle tones, which can be read in both themes.
    for (const auto& [pattern, colour] :
         std::initializer_list<std::pair<std::string, Colour>>{{R"(\b\d+\.?\d*(e[-+]?\d+)?\b)", 0xcf6422},
                                                               {std::format(R"(\b({})(?=\())", functions), 0x3b7de0},
                                                               {std::format(R"(\b({})\b)", keywords), 0xa05cd0},
                                                               {R"("[^"]*")", 0x1a9460},
                                                               {"#.*", 0x7a8599}}) {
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
