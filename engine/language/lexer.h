#pragma once

#include "engine/language/syntax.h"

namespace gnnscope {

struct Token {
    enum class Kind : std::uint8_t { Name, Number, Text, Sign, LineEnd, Indent, Dedent, End };

    Kind kind;
    std::string_view text;
    Position position;
};

/// Blocks are marked by indentation, as in Python, and a line continues while a bracket is open.
std::vector<Token> tokenize(std::string_view text, std::string_view file);

} // namespace gnnscope
