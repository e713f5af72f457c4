#pragma once

#include "support/errors.h"

#include <cstdint>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// A fault in a model's text. The editor marks its place.
class ModelError : public InputError {
public:
    ModelError(std::string_view inFile, int atLine, int atColumn, std::string_view cause)
        : InputError(std::format("{}: line {}, column {}: {}", inFile, atLine, atColumn, cause)),
          file(inFile),
          line(atLine),
          column(atColumn)
    {
    }

    std::string file;
    int line;
    int column;
};

struct Position {
    std::string_view file;
    int line = 1;
    int column = 1;

    [[noreturn]] void fail(std::string_view cause) const { throw ModelError(file, line, column, cause); }
};

struct Expression {
    enum class Kind : std::uint8_t { Number, Text, Name, Call, Binary };

    Kind kind = Kind::Number;
    Position position;
    std::string text; ///< the text, the name, the function or the sign
    double number = 0;
    std::vector<Expression> operands;
    std::string keyword; ///< set on an argument that is passed by name
};

struct Statement {
    enum class Kind : std::uint8_t { Assign, Return, Repeat, If, WithSelfLoops, With };

    Kind kind = Kind::Assign;
    Position position;
    std::vector<std::string> names; ///< that it assigns to; none where a call stands alone
    std::vector<Expression> values; ///< several only after `return` or `=`
    std::vector<Statement> body;
    std::vector<Statement> otherwise; ///< of an If
};

struct Definition {
    struct Parameter {
        std::string name;
        std::optional<Expression> usual;
    };

    bool isModel = false;
    bool builtIn = false;
    Position position;
    std::string name;
    std::vector<Parameter> parameters;
    std::vector<Statement> body;
};

/// Parses the text of a `.gnn` file. `file` names it in errors, and must outlive the result.
std::vector<Definition> parseDefinitions(std::string_view text, std::string_view file);

} // namespace gnnscope
