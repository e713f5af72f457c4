#include "engine/language/lexer.h"
#include "engine/language/syntax.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

/// Bounds the depth of the tree, and so the recursion of everything that walks it.
constexpr int deepestNesting = 64;

class Parser {
public:
    explicit Parser(std::vector<Token> tokens) : m_tokens(std::move(tokens)) {}

    std::vector<Definition> definitions()
    {
        std::vector<Definition> all;
        while (peek().kind != Token::Kind::End) {
            all.push_back(definition());
        }
        return all;
    }

private:
    const Token& peek(std::size_t ahead = 0) const { return m_tokens[std::min(m_next + ahead, m_tokens.size() - 1)]; }

    bool accept(std::string_view text)
    {
        const bool found = peek().text == text;
        m_next += found ? 1 : 0;
        return found;
    }

    [[noreturn]] void failExpecting(std::string_view wanted) const
    {
        const Token& token = peek();
        const std::string unprintable = token.kind == Token::Kind::Indent ? "an indented line"
                                        : token.kind == Token::Kind::End  ? "the end of the file"
                                                                          : "nothing";
        token.position.fail(
            std::format("expected {}, but found {}", wanted, token.text.empty() ? unprintable : inQuotes(token.text)));
    }

    void expect(std::string_view text)
    {
        if (!accept(text)) {
            failExpecting(inQuotes(text));
        }
    }

    std::string expect(Token::Kind kind, std::string_view wanted)
    {
        if (peek().kind != kind) {
            failExpecting(wanted);
        }
        return std::string(m_tokens[m_next++].text);
    }

    void requireDepth(int depth) const
    {
        if (depth > deepestNesting) {
            peek().position.fail(std::format("nested more deeply than the limit of {}", deepestNesting));
        }
    }

    /// `(item, item, ...)`
    template <class ReadItem>
    void bracketedList(const ReadItem& readItem)
    {
        expect("(");
        while (!accept(")")) {
            readItem();
            if (peek().text != ")" && !accept(",")) {
                failExpecting("',' or ')'");
            }
        }
    }

    Definition definition()
    {
        Definition result{.isModel = peek().text == "model", .position = peek().position};
        if (!accept("model") && !accept("layer")) {
            failExpecting("'layer' or 'model'");
        }
        result.name = expect(Token::Kind::Name, "a name");
        bracketedList([&] {
            const Position position = peek().position;
            Definition::Parameter parameter{.name = expect(Token::Kind::Name, "a parameter's name")};
            if (std::ranges::count(result.parameters, parameter.name, &Definition::Parameter::name) > 0) {
                position.fail(std::format("the parameter {} is declared twice", inQuotes(parameter.name)));
            }
            if (accept("=")) {
                parameter.usual = sum(0);
            }
            result.parameters.push_back(std::move(parameter));
        });
        result.body = block(0);
        return result;
    }

    std::vector<Statement> block(int depth)
    {
        requireDepth(depth);
        expect(":");
        expect(Token::Kind::LineEnd, "the end of the line");
        expect(Token::Kind::Indent, "an indented line");
        std::vector<Statement> body;
        for (; peek().kind != Token::Kind::Dedent; body.push_back(statement(depth))) {
            if (!body.empty() && body.back().kind == Statement::Kind::Return) {
                peek().position.fail("nothing can follow 'return'");
            }
        }
        ++m_next;
        return body;
    }

    Statement statement(int depth)
    {
        Statement result{.position = peek().position};
        if (accept("repeat")) {
            result.kind = Statement::Kind::Repeat;
            result.values = {sum(depth)};
            result.body = block(depth + 1);
            return result;
        }
        if (accept("if")) {
            result.kind = Statement::Kind::If;
            result.values = {sum(depth)};
            result.body = block(depth + 1);
            result.otherwise = accept("else") ? block(depth + 1) : std::vector<Statement>();
            return result;
        }
        if (accept("with")) {
            result.kind = accept("self_loops") ? Statement::Kind::WithSelfLoops : Statement::Kind::With;
            if (result.kind == Statement::Kind::With) {
                result.values = {sum(depth)};
            }
            result.body = block(depth + 1);
            return result;
        }
        if (accept("return")) {
            result.kind = Statement::Kind::Return;
        } else if (peek().text != "write" || peek(1).text != "(") {
            result.names = {expect(Token::Kind::Name, "an assignment, 'return', 'repeat', 'if' or 'with'")};
            while (accept(",")) {
                result.names.push_back(expect(Token::Kind::Name, "a name"));
            }
            expect("=");
        }
        result.values = {sum(depth)};
        while (accept(",")) {
            result.values.push_back(sum(depth));
        }
        expect(Token::Kind::LineEnd, "the end of the line");
        return result;
    }

    Expression sum(int depth) { return chain(depth, "+", "-", &Parser::product); }
    Expression product(int depth) { return chain(depth, "*", "/", &Parser::operand); }

    Expression chain(int depth, std::string_view sign, std::string_view inverse, Expression (Parser::*term)(int))
    {
        Expression left = (this->*term)(depth);
        while (peek().text == sign || peek().text == inverse) {
            Expression both{
                .kind = Expression::Kind::Binary, .position = peek().position, .text = std::string(peek().text)};
            ++m_next;
            both.operands.push_back(std::move(left));
            both.operands.push_back((this->*term)(++depth));
            left = std::move(both);
        }
        return left;
    }

    Expression operand(int depth)
    {
        requireDepth(depth);
        if (accept("(")) {
            Expression inner = sum(depth + 1);
            expect(")");
            return inner;
        }
        Expression result{.position = peek().position};
        if (accept("-")) {
            Expression negated{
                .kind = Expression::Kind::Binary, .position = result.position, .text = "-", .operands = {result}};
            negated.operands.push_back(operand(depth + 1));
            return negated;
        }
        if (peek().kind == Token::Kind::Text) {
            const std::string quoted = expect(Token::Kind::Text, "a text");
            return {.kind = Expression::Kind::Text,
                    .position = result.position,
                    .text = quoted.substr(1, quoted.size() - 2)};
        }
        if (peek().kind == Token::Kind::Number) {
            const std::optional<double> number = parseNumber<double>(peek().text);
            if (!number) {
                failExpecting("a number");
            }
            ++m_next;
            result.number = *number;
            return result;
        }
        result.text = expect(Token::Kind::Name, "a value");
        result.kind = peek().text == "(" ? Expression::Kind::Call : Expression::Kind::Name;
        if (result.kind == Expression::Kind::Call) {
            bracketedList([&] { result.operands.push_back(argument(depth + 1)); });
        }
        return result;
    }

    Expression argument(int depth)
    {
        std::string keyword;
        if (peek(1).text == "=") {
            keyword = expect(Token::Kind::Name, "a parameter's name");
            expect("=");
        }
        Expression value = sum(depth);
        value.keyword = keyword;
        return value;
    }

    std::vector<Token> m_tokens;
    std::size_t m_next = 0;
};

} // namespace

std::vector<Definition> parseDefinitions(std::string_view text, std::string_view file)
{
    return Parser(tokenize(text, file)).definitions();
}

} // namespace gnnscope
