#pragma once

#include "engine/graph/dataset.h"
#include "engine/ir/model.h"

namespace gnnscope {

/// What a model may know of the data while it is compiled.
ModelSizes sizesOf(const Dataset& dataset, int outputs);

/// The data with what the compiled model asks of it: attributes as further columns of the features, and seeded edge
/// features. Throws InputError if a number that an embedding looks up is not one of its rows.
std::shared_ptr<const Dataset> dataFor(const Model& model, std::shared_ptr<const Dataset> dataset, std::uint64_t seed);

struct DataColumn {
    bool ofEdges = false;
    int column = 0;
};

/// The language lets an embedding read only columns of the data itself.
DataColumn columnReadBy(const Model& model, const Operator& embedding);
bool namesRowOf(const Operator& embedding, float number);
/// The columns of the data's own features that the model takes as quantities, and that no embedding looks up.
std::vector<int> quantitiesAmongFeatures(const Model& model);

/// Throws InputError if the data names a row that an embedding lacks. dataFor() does so for the features in memory.
void requireRowsOfTables(const Model& model, const Dataset& dataset);

} // namespace gnnscope
