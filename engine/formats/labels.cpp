#include "engine/formats/labels.h"

#include "engine/formats/text/numbers.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace gnnscope {
namespace {

/// For each key, how many distinct ones are smaller.
template <class Key>
std::vector<int> ranksOf(const std::vector<Key>& keys)
{
    std::vector<Key> sorted = keys;
    std::ranges::sort(sorted);
    sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
    std::vector<int> ranks;
    ranks.reserve(keys.size());
    for (const Key& key : keys) {
        ranks.push_back(static_cast<int>(std::ranges::lower_bound(sorted, key) - sorted.begin()));
    }
    return ranks;
}

bool isOneHot(const FloatTable& table)
{
    for (std::int64_t row = 0; row < table.rowCount(); ++row) {
        const auto ones = std::ranges::count(table.row(row), 1.0F);
        if (ones > 1 || ones + std::ranges::count(table.row(row), 0.0F) != table.width) {
            return false;
        }
    }
    return true;
}

template <class Item>
std::vector<Item> gatheredItems(const std::vector<Item>& items, std::span<const int> order, Item missing)
{
    std::vector<Item> result(items.empty() ? 0 : order.size());
    for (std::size_t index = 0; index < result.size(); ++index) {
        result[index] = order[index] < 0 ? missing : items[order[index]];
    }
    return result;
}

} // namespace

void LabelColumn::add(std::string_view field)
{
    m_entries.push_back(isMissing(field) ? noLabel : m_distinct.findOrAdd(field));
}

Labels LabelColumn::labels() const
{
    const std::vector<std::string> names(m_distinct.names().begin(), m_distinct.names().end());
    std::vector<double> numbers;
    for (const std::string& name : names) {
        if (const auto number = parseNumber<double>(NumberStyle().plain(name, 0)); narrowed(number)) {
            numbers.push_back(number.value_or(0));
        }
    }
    const bool numeric = numbers.size() == names.size();
    Labels labels;
    if (numeric && std::ranges::any_of(numbers, [](double number) { return number != std::floor(number); })) {
        labels.targets = gathered({.width = 1, .values = {numbers.begin(), numbers.end()}}, m_entries, NAN);
    } else if (!names.empty()) {
        const std::vector<int> ranks = numeric ? ranksOf(numbers) : ranksOf(names);
        labels.classes = std::ranges::max(ranks) + 1;
        labels.values = gatheredItems(ranks, m_entries, noLabel);
    }
    return labels;
}

Labels labelsFrom(FloatTable table)
{
    Labels labels;
    const auto isClassOrNone = [](float value) {
        return std::isnan(value) || (value == std::floor(value) && value < widestRow);
    };
    if (table.width > 1 && isOneHot(table)) {
        labels.classes = table.width;
        for (std::int64_t row = 0; row < table.rowCount(); ++row) {
            const auto column = std::ranges::find(table.row(row), 1.0F) - table.row(row).begin();
            labels.values.push_back(column < table.width ? static_cast<int>(column) : noLabel);
        }
    } else if (table.width == 1 && std::ranges::all_of(table.values, isClassOrNone)) {
        const bool signs = std::ranges::all_of(table.values, [](float value) { return std::abs(value) == 1; });
        const int ofNegative = signs ? 0 : noLabel;
        for (const float value : table.values) {
            labels.values.push_back(value >= 0 ? static_cast<int>(value) : ofNegative);
            labels.classes = std::max(labels.classes, labels.values.back() + 1);
        }
    } else {
        labels.targets = std::move(table);
    }
    return labels;
}

Labels labelsFrom(const Array& array)
{
    if (array.columns() > widestRow) {
        throw array.error("it has too many columns to be labels");
    }
    FloatTable table{.width = static_cast<int>(array.columns())};
    for (std::int64_t row = 0; row < array.rows() && array.columns() > 0; ++row) {
        for (std::int64_t column = 0; column < array.columns(); ++column) {
            table.values.push_back(std::isnan(array.at(row, column)) ? NAN : array.finiteAt(row, column));
        }
    }
    return labelsFrom(std::move(table));
}

std::optional<Part> partNamed(std::string_view field)
{
    const std::string word = lowercase(field);
    for (const auto& [part, words] :
         {std::pair(Part::Training, "0 0.0 train training"),
          std::pair(Part::Validation, "1 1.0 val valid validation dev"), std::pair(Part::Test, "2 2.0 test testing")}) {
        if (isOneOf(word, words)) {
            return part;
        }
    }
    return isMissing(field) || word == "none" ? std::optional(Part::None) : std::nullopt;
}

FloatTable gathered(const FloatTable& table, std::span<const int> order, float missing)
{
    FloatTable result{.width = table.width, .oneHotWidth = table.oneHotWidth};
    requireMemory("the features", static_cast<double>(order.size()) * table.width * sizeof(float));
    result.values.assign(order.size() * table.width, missing);
    for (std::size_t index = 0; index < order.size() && table.width > 0; ++index) {
        if (order[index] >= 0) {
            std::ranges::copy(table.row(order[index]), &result.values[index * table.width]);
        }
    }
    return result;
}

Labels gathered(const Labels& labels, std::span<const int> order)
{
    return {.classes = labels.classes,
            .values = gatheredItems(labels.values, order, noLabel),
            .targets = gathered(labels.targets, order, NAN),
            .split = gatheredItems(labels.split, order, Part::None)};
}

} // namespace gnnscope
