#include "engine/formats/tables/row_values.h"

#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

/// The columns of all the tables, which are equally long.
FloatTable sideBySide(std::vector<FloatTable> tables)
{
    std::erase_if(tables, [](const FloatTable& table) { return table.width == 0; });
    if (tables.size() <= 1) {
        return tables.empty() ? FloatTable() : std::move(tables.front());
    }
    std::int64_t width = 0;
    std::ranges::for_each(tables, [&](const FloatTable& table) { width += table.width; });
    if (width > widestRow) {
        throw InputError(
            std::format("a table has more features or labels than the limit of {}", formatCount(widestRow)));
    }
    const std::int64_t rows = tables.front().rowCount();
    requireMemory("the features", static_cast<double>(rows * width) * sizeof(float));
    FloatTable whole{.width = static_cast<int>(width)};
    whole.values.reserve(rows * width);
    for (std::int64_t row = 0; row < rows; ++row) {
        for (const FloatTable& table : tables) {
            std::ranges::copy(table.row(row), std::back_inserter(whole.values));
        }
    }
    return whole;
}

/// DGL writes a feature vector of two whole numbers as "1,2".
bool mayHoldPairs(std::span<const Cells> rows, std::size_t column)
{
    const auto isPair = [&](const Cells& row) { return std::ranges::count(cellAt(row, column), ',') == 1; };
    return !rows.empty() && std::ranges::all_of(rows, isPair);
}

} // namespace

bool holdsListsOfNumbers(std::span<const Cells> rows, std::size_t column)
{
    // A list of two can look like a number with a decimal comma, so one sure list among numbers is enough.
    std::ptrdiff_t lists = 0;
    std::ptrdiff_t others = 0;
    for (const Cells& row : rows) {
        if (const std::string_view cell = cellAt(row, column); !isMissing(cell) && !isNumber(cell)) {
            const Fields items = itemsOf(cell);
            const bool isList = (items.size() > 1 || cell.starts_with('[')) && std::ranges::all_of(items, isNumber);
            ++(isList ? lists : others);
        }
    }
    return lists > others;
}

RowValues::RowValues(TextTable& table, TableLayout& layout, TableOf of, Gaps gaps)
    : m_table(table), m_layout(layout), m_of(of), m_gaps(gaps), m_columns(layout.roles.size())
{
    const std::span<const Cells> rows = std::span(table.sample()).subspan(layout.rowsAbove);
    bool hasWarnedOfPairs = false;
    for (std::size_t index = 0; index < m_columns.size(); ++index) {
        Column& column = m_columns[index];
        if (layout.roles[index] != Role::Feature) {
            continue;
        }
        column.first = m_features.width;
        column.lists = holdsListsOfNumbers(rows, index);
        if (column.lists) {
            const auto filled =
                std::ranges::find_if(rows, [&](const Cells& row) { return !itemsOf(cellAt(row, index)).empty(); });
            column.width = filled != rows.end() ? static_cast<int>(itemsOf(cellAt(*filled, index)).size()) : 1;
        }
        if (!column.lists && table.separator() == ',' && !hasWarnedOfPairs && mayHoldPairs(rows, index)) {
            hasWarnedOfPairs = true;
            layout.warnings.push_back(
                std::format("Each cell of the column {} is read as one number with a comma in it. "
                            "If the cells are lists of two, write them as [1, 2].",
                            layout.nameOf(index)));
        }
        m_features.width += column.width;
        if (m_features.width > widestRow) {
            throw table.lines().file().error(
                std::format("it has more features than the limit of {}", formatCount(widestRow)));
        }
    }
}

float* RowValues::nextFeatures(Column& column)
{
    std::vector<float>& values = m_features.values;
    const auto start = static_cast<std::size_t>(column.rows++ * m_features.width);
    if (values.size() <= start) {
        if (start + m_features.width > values.capacity()) {
            requireMemory(m_table.lines().file().text(), 2.0 * static_cast<double>(start) * sizeof(float));
        }
        values.resize(start + m_features.width);
    }
    return &values[start + column.first];
}

void RowValues::addFeature(std::size_t index, std::string_view cell)
{
    Column& column = m_columns[index];
    float* numbers = nextFeatures(column);
    if (m_gaps == Gaps::Zero && (isMissing(cell) || cell == "[]")) {
        ++column.gaps;
    } else if (!column.lists) {
        *numbers = m_table.finiteNumber(cell, "feature");
    } else if (const Fields items = itemsOf(cell); std::ssize(items) == column.width) {
        std::ranges::transform(items, numbers,
                               [&](std::string_view item) { return m_table.finiteNumber(item, "feature"); });
    } else {
        throw m_table.error(std::format("the list in column {} has {}, and the first has {}", m_layout.nameOf(index),
                                        formatCount(std::ssize(items), "number"), column.width));
    }
}

void RowValues::addPart(std::size_t index, std::string_view cell)
{
    const Role role = m_layout.roles[index];
    std::optional<Part> part = partNamed(cell);
    if (role != Role::Split) {
        const std::optional<bool> marked = truthNamed(cell);
        if (!marked) {
            throw m_table.error(std::format("the mask {} has {}, which is neither true nor false",
                                            m_layout.nameOf(index), inQuotes(cell)));
        }
        const Part own =
            role == Role::TrainingMask ? Part::Training : (role == Role::TestMask ? Part::Test : Part::Validation);
        part = *marked ? own : Part::None;
    }
    if (!part) {
        throw m_table.error(std::format("the split {} is not train, val or test", inQuotes(cell)));
    }
    const auto row = static_cast<std::size_t>(m_columns[index].rows++);
    m_split.resize(std::max(m_split.size(), row + 1));
    if (*part != Part::None) {
        m_partsOverlap = m_partsOverlap || (m_split[row] != Part::None && m_split[row] != *part);
        m_split[row] = m_split[row] == Part::None ? *part : std::min(m_split[row], *part);
    }
}

void RowValues::add(std::size_t column, std::string_view cell)
{
    const Role role = m_layout.roles[column];
    if (role == Role::Feature) {
        addFeature(column, cell);
    } else if (role == Role::Category) {
        m_categories[column].add(cell);
    } else if (familyOf(role) == Role::Label) {
        if (role == Role::Regression && !isMissing(cell) && !std::ranges::all_of(itemsOf(cell), isNumber)) {
            throw m_table.error(std::format("the label {} is not a number", inQuotes(cell)));
        }
        m_labels[column].add(cell);
    } else {
        addPart(column, cell);
    }
}

bool RowValues::addWhole(std::size_t column, const Array& numbers)
{
    Column& own = m_columns[column];
    if (m_layout.roles[column] != Role::Feature || numbers.columns() != own.width) {
        return false;
    }
    if (own.width == m_features.width && m_gaps == Gaps::Refused) {
        m_features = numbers.table();
        return true;
    }
    const auto count = static_cast<std::size_t>(numbers.rows() * m_features.width);
    if (m_features.values.size() < count) {
        requireMemory(m_table.lines().file().text(), static_cast<double>(count) * sizeof(float));
        m_features.values.resize(count);
    }
    for (std::int64_t row = 0; row < numbers.rows(); ++row) {
        float* place = nextFeatures(own);
        for (int item = 0; item < own.width; ++item) {
            const auto number = static_cast<float>(numbers.at(row, item));
            const bool isGap = std::isnan(number) && m_gaps == Gaps::Zero;
            own.gaps += isGap ? 1 : 0;
            place[item] = isGap ? 0 : (std::isfinite(number) ? number : numbers.finiteAt(row, item));
        }
    }
    return true;
}

FloatTable RowValues::features()
{
    constexpr int mostCategories = 10'000;
    for (std::size_t column = 0; column < m_columns.size(); ++column) {
        if (m_columns[column].gaps > 0) {
            m_layout.warnings.push_back(std::format("The column {} has {}. They count as 0.", m_layout.nameOf(column),
                                                    formatCount(m_columns[column].gaps, "empty cell")));
        }
    }
    const int numbers = m_features.width;
    std::vector<FloatTable> tables;
    tables.push_back(std::move(m_features));
    for (const auto& [column, categories] : m_categories) {
        const int kinds = categories.kindCount();
        if (kinds < 2 || kinds > mostCategories) {
            m_layout.warnings.push_back(
                std::format("The column {} is not used: it has {}, and categories need from 2 to {}.",
                            m_layout.nameOf(column), formatCount(kinds, "value"), formatCount(mostCategories)));
            continue;
        }
        tables.push_back(categories.indicators(0));
        m_layout.assumptions.push_back(std::format("The {} categories in column {} become one-hot inputs to a model.",
                                                   kinds, m_layout.nameOf(column)));
        if (const std::optional<std::string> warning = categories.distinct().warningOfCase("categories")) {
            m_layout.warnings.push_back(*warning);
        }
    }
    FloatTable all = sideBySide(std::move(tables));
    all.oneHotWidth = all.width - numbers;
    return all;
}

Labels RowValues::labelsOf(std::size_t column) const
{
    const LabelColumn& cells = m_labels.at(column);
    const bool numbers = m_layout.roles[column] == Role::Regression || m_labels.size() > 1;
    Labels labels = cells.labels(numbers ? LabelColumn::Reading::Regression : LabelColumn::Reading::Usual);
    if (m_labels.size() > 1 && labels.classes > 0) {
        // Such as True and False.
        const bool truths = std::ranges::all_of(cells.distinct().names(),
                                                [](const std::string& cell) { return truthNamed(cell).has_value(); });
        if (!truths) {
            throw m_table.lines().file().error(
                std::format("it has several columns of labels, and {} holds text. Say which one to use with {}",
                            m_layout.nameOf(column), columnsFlag(m_of)));
        }
        const bool onlyTrue = labels.classes == 1 && truthNamed(cells.distinct().names().front()) == true;
        labels.targets.width = 1;
        for (const int value : labels.values) {
            labels.targets.values.push_back(value == noLabel ? NAN : static_cast<float>(value + (onlyTrue ? 1 : 0)));
        }
    }
    if (const std::optional<std::string> warning = cells.distinct().warningOfCase("classes")) {
        m_layout.warnings.push_back(*warning);
    }
    return labels;
}

Labels RowValues::labels()
{
    Labels labels = m_labels.size() == 1 ? labelsOf(m_labels.begin()->first) : Labels();
    if (m_labels.size() > 1) {
        std::vector<FloatTable> targets;
        std::ranges::transform(m_labels, std::back_inserter(targets),
                               [&](const auto& entry) { return labelsOf(entry.first).targets; });
        labels = labelsFrom(sideBySide(std::move(targets)));
    }
    if (const auto lacking = std::ranges::count(labels.values, noLabel); lacking > 0) {
        m_layout.assumptions.push_back(
            std::format("{} without a label, since an empty cell, 'unknown' and -1 beside classes from 0 up mean none.",
                        lacking == 1 ? "There is 1 row" : "There are " + formatCount(lacking, "row")));
    }
    if (m_partsOverlap) {
        m_layout.warnings.emplace_back(
            "Some rows are in several parts of the split. Training takes them first, and then validation.");
    }
    labels.split = std::move(m_split);
    return labels;
}

} // namespace gnnscope
