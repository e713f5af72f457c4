#pragma once

#include "engine/plan/problem.h"

#include <filesystem>

namespace gnnscope {

template <class Number>
std::string_view bytesOf(const std::vector<Number>& numbers)
{
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

/// A folder from which Python can run a variant.
struct FrameworkJob {
    std::string driver; ///< the file to start
    std::vector<OperatorRecord> operators;
};

/// With the user's own module if the problem has one, and otherwise with generated code. `order` is the node in each
/// row, or empty for the file's order.
FrameworkJob writeFrameworkJob(const std::filesystem::path& folder, const Problem& problem, const Variant& variant,
                               const std::vector<NodeId>& order);

} // namespace gnnscope
