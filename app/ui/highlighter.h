#pragma once

#include <QRegularExpression>
#include <QSyntaxHighlighter>

#include <string_view>
#include <vector>

namespace gnnscope {

/// Colours `.gnn` text or Python, which share their comments, texts and numbers.
class Highlighter : public QSyntaxHighlighter {
public:
    /// Both lists have bars between their words.
    Highlighter(QTextDocument* text, std::string_view keywords, std::string_view functions);

protected:
    void highlightBlock(const QString& line) override;

private:
    std::vector<std::pair<QRegularExpression, QColor>> m_rules; ///< later ones win
};

} // namespace gnnscope
