#pragma once

#include "engine/graph/dataset.h"

namespace gnnscope {

/// The bytes before the numbers, in the `.npy` files that we write.
inline constexpr std::int64_t npyHeaderBytes = 128;

/// Such as `FOLDER/part-3/features.npy`.
std::filesystem::path fileOfPart(const std::filesystem::path& folder, int part, std::string_view name);

/// The features of those nodes, from memory or from the parts' files. It opens only the parts that they lie in.
/// Throws InputError.
FloatTable featureRowsOf(const Dataset& dataset, std::span<const NodeId> nodes);

/// Those rows of a table.
FloatTable someRowsOf(const FloatTable& table, std::span<const NodeId> rows);
FloatTable firstColumnsOf(const FloatTable& table, int width);

} // namespace gnnscope
