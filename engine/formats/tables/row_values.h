#pragma once

#include "engine/formats/tables/labels.h"
#include "engine/formats/tables/table_file.h"

#include <map>

namespace gnnscope {

/// Whether most of these rows have several numbers in that column, as in `[0.5, 1]`.
bool holdsListsOfNumbers(std::span<const Cells> rows, std::size_t column);

/// Collects the features, labels and split of a table's rows, be they edges, nodes or graphs. The cells may come row by
/// row or column by column. What it assumes goes to the layout.
class RowValues {
public:
    enum class Gaps : std::uint8_t {
        Refused,
        Zero, ///< with a warning; for a table that the user did not single out for its features
    };

    RowValues(TextTable& table, TableLayout& layout, TableOf of, Gaps gaps);

    static bool takes(Role role) { return role >= Role::Feature && role <= Role::TestMask; }
    int featureWidth() const { return m_features.width; }

    /// The next cell of a column whose role this takes.
    void add(std::size_t column, std::string_view cell);
    /// All of a column, if that is quicker than its cells. Returns whether it was taken.
    bool addWhole(std::size_t column, const Array& numbers);

    /// The numbers, and then the categories. Call it once.
    FloatTable features();
    Labels labels();

private:
    struct Column {
        std::int64_t rows = 0;
        int first = 0; ///< in a row of the features
        int width = 1;
        bool lists = false;
        std::int64_t gaps = 0;
    };

    float* nextFeatures(Column& column);
    void addFeature(std::size_t index, std::string_view cell);
    void addPart(std::size_t index, std::string_view cell);
    Labels labelsOf(std::size_t column) const;

    TextTable& m_table;
    TableLayout& m_layout;
    TableOf m_of;
    Gaps m_gaps;
    std::vector<Column> m_columns;
    FloatTable m_features;
    std::map<std::size_t, LabelColumn> m_categories;
    std::map<std::size_t, LabelColumn> m_labels;
    std::vector<Part> m_split;
    bool m_partsOverlap = false;
};

} // namespace gnnscope
