#pragma once

#include "engine/formats/arrays/array.h"
#include "engine/formats/text/names.h"

namespace gnnscope {

/// Collects a column of labels or categories. A cell may hold several, as in `[1, 4]` or `comedy|drama`.
class LabelColumn {
public:
    enum class Reading : std::uint8_t {
        Usual,
        EveryValueIsAClass, ///< even -1
        Regression,
    };

    void add(std::string_view field);
    const NameTable& distinct() const { return m_distinct; }

    /// Classes are numbered in the order of their values, or of the alphabet, and -1 beside two or more from 0 up is
    /// none. Numbers with fractions are targets, and so are lists.
    Labels labels(Reading reading = Reading::Usual) const;

    /// How many different categories the cells name.
    int kindCount() const;
    /// A column for each, with 1 where a row has it. An empty cell gives a row of `missing`.
    FloatTable indicators(float missing) const;

private:
    bool holdsLists() const;
    /// For each distinct cell, the ranks of its categories among all.
    std::vector<std::vector<int>> kindsOfCells() const;
    /// Nothing unless every cell is equally many numbers.
    std::optional<FloatTable> numbersOfCells() const;

    NameTable m_distinct;
    std::vector<int> m_entries;
};

/// By PyG's rules: a whole number is a class, and a negative one or NaN is none. Also takes one-hot rows, and -1 and 1
/// for two classes. Anything else is kept as targets.
Labels labelsFrom(FloatTable table);
Labels labelsFrom(const Array& array);

/// True, 1, yes and the like. An empty cell is false.
std::optional<bool> truthNamed(std::string_view field);

/// From words such as train, val and test, or TGL's 0, 1 and 2.
std::optional<Part> partNamed(std::string_view field);

/// Takes the labels if there are any, and the split if there is one.
void replaceLabels(Labels found, Labels& labels);

/// Row i of the result is row `order[i]`, and is zero or without a label where that is negative.
FloatTable gathered(const FloatTable& table, std::span<const int> order, float missing = 0);
Labels gathered(const Labels& labels, std::span<const int> order);
/// Here no row may be negative.
Attribute gathered(const Attribute& attribute, std::span<const int> order);

} // namespace gnnscope
