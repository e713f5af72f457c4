#include "engine/formats/tables/labels.h"

#include "engine/formats/text/table.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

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

std::optional<double> numberIn(std::string_view text)
{
    return parseNumber<double>(NumberStyle().plain(text, 0));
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
    const bool lacks =
        isMissing(field) || (!isDigits(field) && isOneOf(lowercase(field), "unknown unlabeled unlabelled ?"));
    m_entries.push_back(lacks ? noLabel : m_distinct.findOrAdd(field));
}

bool LabelColumn::holdsLists() const
{
    // A name may have a comma or a space in it, so those part only numbers.
    return std::ranges::any_of(m_distinct.names(), [](const std::string& cell) {
        const Fields items = itemsOf(cell);
        const bool bracketed = cell.starts_with('[') && cell.ends_with(']');
        return bracketed || (items.size() > 1 && !isNumber(cell) &&
                             (cell.find_first_of(";|") < cell.size() || std::ranges::all_of(items, isNumber)));
    });
}

std::optional<FloatTable> LabelColumn::numbersOfCells() const
{
    const bool lists = holdsLists();
    FloatTable table;
    for (const std::string& cell : m_distinct.names()) {
        const Fields items = lists ? itemsOf(cell) : Fields{cell};
        table.width = table.values.empty() ? static_cast<int>(items.size()) : table.width;
        for (const std::string_view item : items) {
            const std::optional<float> number = narrowed(numberIn(item));
            if (!number) {
                return std::nullopt;
            }
            table.values.push_back(*number);
        }
        if (items.empty() || std::ssize(items) != table.width) {
            return std::nullopt;
        }
    }
    return table;
}

std::vector<std::vector<int>> LabelColumn::kindsOfCells() const
{
    const bool lists = holdsLists();
    std::vector<std::string_view> items;
    std::vector<std::vector<int>> kinds;
    for (const std::string& cell : m_distinct.names()) {
        const Fields own = lists ? itemsOf(cell) : Fields{cell};
        items.insert(items.end(), own.begin(), own.end());
        kinds.emplace_back(own.size());
    }
    std::vector<double> numbers;
    for (const std::string_view item : items) {
        if (const std::optional<double> number = numberIn(item); narrowed(number)) {
            numbers.push_back(number.value_or(0));
        }
    }
    const std::vector<int> ranks = numbers.size() == items.size() ? ranksOf(numbers) : ranksOf(items);
    std::ranges::copy(ranks, (kinds | std::views::join).begin());
    return kinds;
}

int LabelColumn::kindCount() const
{
    int count = 0;
    for (const std::vector<int>& kinds : kindsOfCells()) {
        std::ranges::for_each(kinds, [&](int kind) { count = std::max(count, kind + 1); });
    }
    return count;
}

FloatTable LabelColumn::indicators(float missing) const
{
    FloatTable ofCells{.width = kindCount()};
    if (ofCells.width > widestRow) {
        throw InputError(std::format("a column has more categories than the limit of {}", formatCount(widestRow)));
    }
    requireMemory("the categories", static_cast<double>(m_distinct.count()) * ofCells.width * sizeof(float));
    for (const std::vector<int>& kinds : kindsOfCells()) {
        ofCells.values.resize(ofCells.values.size() + ofCells.width);
        std::ranges::for_each(kinds, [&](int kind) { ofCells.values.end()[kind - ofCells.width] = 1; });
    }
    return gathered(ofCells, m_entries, missing);
}

Labels LabelColumn::labels(Reading reading) const
{
    if (m_distinct.count() == 0) {
        return {};
    }
    const std::optional<FloatTable> numbers = numbersOfCells();
    const auto anyNumber = [&](auto test) { return numbers && std::ranges::any_of(numbers->values, test); };
    const bool vectors = numbers && numbers->width > 1 && !anyNumber([](float each) { return each != 0 && each != 1; });
    if (numbers && (reading == Reading::Regression || anyNumber([](float each) { return each != std::floor(each); }))) {
        return {.targets = gathered(*numbers, m_entries, NAN)};
    }
    if (numbers && vectors) {
        return labelsFrom(gathered(*numbers, m_entries, NAN));
    }
    const std::vector<std::vector<int>> kinds = kindsOfCells();
    if (std::ranges::any_of(kinds, [](const std::vector<int>& own) { return own.size() != 1; })) {
        return {.targets = indicators(NAN)};
    }
    std::vector<int> ranks;
    std::ranges::copy(kinds | std::views::join, std::back_inserter(ranks));
    const bool minusOneIsNone =
        reading == Reading::Usual && numbers && std::ranges::min(numbers->values) == -1 && std::ranges::max(ranks) >= 2;
    std::ranges::for_each(ranks, [&](int& rank) { rank -= minusOneIsNone ? 1 : 0; });
    return {.classes = std::ranges::max(ranks) + 1, .values = gatheredItems(ranks, m_entries, noLabel)};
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
        const bool signs =
            std::ranges::all_of(table.values, [](float value) { return std::abs(value) == 1 || std::isnan(value); });
        for (const float value : table.values) {
            const int ofNegative = signs && value < 0 ? 0 : noLabel;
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

std::optional<bool> truthNamed(std::string_view field)
{
    const std::string word = lowercase(field);
    if (isOneOf(word, "1 1.0 1,0 true t yes y x")) {
        return true;
    }
    return isMissing(field) || isOneOf(word, "0 0.0 0,0 false f no n") ? std::optional(false) : std::nullopt;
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

void replaceLabels(Labels found, Labels& labels)
{
    std::vector<Part> split = std::move(found.split.empty() ? labels.split : found.split);
    if (!found.empty()) {
        labels = std::move(found);
    }
    labels.split = std::move(split);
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

Attribute gathered(const Attribute& attribute, std::span<const int> order)
{
    const std::size_t rowBytes = Array::of(attribute).columns() * (attribute.type.back() - '0');
    std::string bytes;
    bytes.reserve(order.size() * rowBytes);
    std::ranges::for_each(order, [&](int row) { bytes.append(*attribute.bytes, row * rowBytes, rowBytes); });
    Attribute result = attribute;
    result.shape.front() = std::ssize(order);
    result.bytes = std::make_shared<const std::string>(std::move(bytes));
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
