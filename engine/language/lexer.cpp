#include "engine/language/lexer.h"

#include "support/text.h"

#include <algorithm>
#include <cctype>

namespace gnnscope {
namespace {

bool isDigit(unsigned char letter)
{
    return std::isdigit(letter) != 0;
}

bool continuesName(unsigned char letter)
{
    return letter == '_' || (letter < 128 && std::isalnum(letter) != 0);
}

std::size_t numberLength(std::string_view text)
{
    std::size_t length = 0;
    while (length < text.size()) {
        const char letter = text[length];
        const bool signsExponent = (letter == '-' || letter == '+') && (text[length - 1] | ' ') == 'e';
        if (!continuesName(letter) && letter != '.' && !signsExponent) {
            break;
        }
        ++length;
    }
    return length;
}

class Lexer {
public:
    explicit Lexer(std::string_view file) : m_position{.file = file, .line = 0} {}

    void readLine(std::string_view line)
    {
        ++m_position.line;
        line = line.substr(0, line.find('#'));
        if (trimmed(line).empty()) {
            return;
        }
        const std::size_t first = line.find_first_not_of(" \t");
        m_position.column = static_cast<int>(first) + 1;
        if (m_openBrackets.empty()) {
            indentTo(line.substr(0, first));
        }
        for (std::string_view rest = trimmed(line); !rest.empty();) {
            m_position.column = static_cast<int>(rest.data() - line.data()) + 1;
            rest = trimmed(rest.substr(readToken(rest)));
        }
        m_position.column += static_cast<int>(m_tokens.back().text.size());
        if (m_openBrackets.empty()) {
            add(Token::Kind::LineEnd);
        }
    }

    std::vector<Token> finish()
    {
        if (!m_openBrackets.empty()) {
            m_openBrackets.back().fail("this bracket is never closed");
        }
        indentTo("");
        add(Token::Kind::End);
        return std::move(m_tokens);
    }

private:
    void add(Token::Kind kind, std::string_view text = {}) { m_tokens.push_back({kind, text, m_position}); }

    void indentTo(std::string_view indent)
    {
        if (indent.size() > m_indents.back().size() && indent.starts_with(m_indents.back())) {
            m_indents.push_back(indent);
            add(Token::Kind::Indent);
        }
        while (indent.size() < m_indents.back().size()) {
            m_indents.pop_back();
            add(Token::Kind::Dedent);
        }
        if (indent != m_indents.back()) {
            m_position.fail("the indentation matches no line above; check for a mix of tabs and spaces");
        }
    }

    std::size_t readToken(std::string_view rest)
    {
        const char first = rest.front();
        if (isDigit(first) || first == '.') {
            add(Token::Kind::Number, rest.substr(0, numberLength(rest)));
        } else if (continuesName(first)) {
            add(Token::Kind::Name, {rest.begin(), std::ranges::find_if_not(rest, continuesName)});
        } else if (first == '"') {
            const std::size_t closing = rest.find('"', 1);
            if (closing == std::string_view::npos) {
                m_position.fail("this quote is never closed");
            }
            add(Token::Kind::Text, rest.substr(0, closing + 1));
        } else if (std::string_view("()=,:+-*/").find(first) != std::string_view::npos) {
            add(Token::Kind::Sign, rest.substr(0, 1));
            if (first == '(') {
                m_openBrackets.push_back(m_position);
            } else if (first == ')' && !m_openBrackets.empty()) {
                m_openBrackets.pop_back();
            }
        } else {
            m_position.fail("unexpected character at " + inQuotes(rest));
        }
        return m_tokens.back().text.size();
    }

    Position m_position;
    std::vector<Token> m_tokens;
    std::vector<std::string_view> m_indents{""};
    std::vector<Position> m_openBrackets;
};

} // namespace

std::vector<Token> tokenize(std::string_view text, std::string_view file)
{
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    if (text.find('\0') != std::string_view::npos) {
        Position{.file = file}.fail("this is UTF-16 or binary data, not plain text. Save the file as UTF-8");
    }
    text.remove_prefix(text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
    Lexer lexer(file);
    for (const std::string_view line : split(text, text.find('\n') != std::string_view::npos ? '\n' : '\r')) {
        lexer.readLine(line);
    }
    return lexer.finish();
}

} // namespace gnnscope
