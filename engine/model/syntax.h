#pragma once

#include "support/errors.h"

#include <cstdint>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

struct Position {
    std::string_view file;
    int line = 1;
    int column = 1;

    [[noreturn]] void fail(std::string_view cause) const
    {
        throw InputError(std::format("{}: line {}, column {}: {}", file, line, column, cause));
    }
};

struct Expression {
    enum class Kind : std::uint8_t { Number, Name, Call, Binary };

    Kind kind = Kind::Number;
    Position position;
    std::string text; ///< the name, the function or the sign
    double number = 0;
    std::vector<Expression> operands;
    std::string keyword; ///< set on an argument that is passed by name
};

struct Statement {
    enum class Kind : std::uint8_t { Assign, Return, Repeat, WithSelfLoops };

    Kind kind = Kind::Assign;
    Position position;
    std::string name;
    Expression value;
    std::vector<Statement> body;
};

struct Definition {
    struct Parameter {
        std::string name;
        std::optional<Expression> usual;
    };

    bool isModel = false;
    Position position;
    std::string name;
    std::vector<Parameter> parameters;
    std::vector<Statement> body;
};

/// Parses the text of a `.gnn` file. `file` names it in errors, and must outlive the result.
std::vector<Definition> parseDefinitions(std::string_view text, std::string_view file);

} // namespace gnnscope
