#pragma once

#include "engine/formats/text/table.h"

#include <map>
#include <span>

namespace gnnscope {

enum class CellKind : std::uint8_t { Empty, Whole, Fraction, Date, Dictionary, Text };

CellKind kindOf(std::string_view cell);
/// That of most of the rows.
CellKind columnKind(std::span<const Cells> rows, std::size_t column);

/// The most frequent answer. Of equally frequent ones, that of the row nearer the end, where no title stands.
template <class Ask>
auto commonest(std::span<const Cells> rows, const Ask& ask)
{
    std::map<decltype(ask(rows.front())), int> counts;
    auto best = ask(rows.front());
    for (const Cells& row : rows) {
        const auto answer = ask(row);
        const int count = ++counts[answer];
        best = count >= counts[best] ? answer : best;
    }
    return best;
}

} // namespace gnnscope
