#pragma once

#include "engine/formats/arrays/array.h"
#include "engine/formats/text/names.h"

namespace gnnscope {

/// Collects a column of labels in a text file.
class LabelColumn {
public:
    void add(std::string_view field);

    /// Classes are numbered in the order of their values, or of the alphabet. Numbers with fractions are targets.
    Labels labels() const;

private:
    NameTable m_distinct;
    std::vector<int> m_entries;
};

/// By PyG's rules: a whole number is a class, and a negative one or NaN is none. Also takes one-hot rows, and -1 and 1
/// for two classes. Anything else is kept as targets.
Labels labelsFrom(FloatTable table);
Labels labelsFrom(const Array& array);

/// From words such as train, val and test, or TGL's 0, 1 and 2.
std::optional<Part> partNamed(std::string_view field);

/// Row i of the result is row `order[i]`, and is zero or without a label where that is negative.
FloatTable gathered(const FloatTable& table, std::span<const int> order, float missing = 0);
Labels gathered(const Labels& labels, std::span<const int> order);

} // namespace gnnscope
