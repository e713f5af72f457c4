#pragma once

#include "engine/codegen/module_writer.h"

namespace gnnscope {

/// Of a statement in a method.
inline constexpr std::string_view indent = "        ";

/// The lines of one function. A variable is used again once its value is dead, so that Python frees that value.
class Body {
public:
    /// `expression` has {0}, {1} and so on for the operators that it reads.
    void add(int result, std::string expression, std::vector<int> reads, int timedAs)
    {
        addSeveral({result}, std::move(expression), std::move(reads), timedAs);
    }

    void addSeveral(std::vector<int> results, std::string expression, std::vector<int> reads, int timedAs)
    {
        m_statements.push_back({std::move(results), std::move(expression), std::move(reads), timedAs});
    }

    void bind(int op, std::string name) { m_names[op] = std::move(name); }

    void writeTo(Lines& lines, const std::vector<int>& returned);

private:
    struct Statement {
        std::vector<int> results;
        std::string expression;
        std::vector<int> reads;
        int timedAs;
    };

    std::vector<Statement> m_statements;
    std::map<int, std::string> m_names;
};

} // namespace gnnscope
