#include "engine/formats/text/numbers.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gnnscope {
namespace {

bool isDigit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/// Whether `mark` stands before each three digits, as in 12,345,678.
bool isGrouped(std::string_view text, char mark)
{
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    const std::size_t first = text.find(mark);
    if (first == 0 || first > 3 || text.front() == '0' || (text.size() - first) % 4 != 0) {
        return false;
    }
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (index >= first && (index - first) % 4 == 0 ? text[index] != mark : !isDigit(text[index])) {
            return false;
        }
    }
    return true;
}

/// Without the spaces or apostrophes that stand between its thousands. Nothing if it has none there.
std::optional<std::string> withoutSpacing(std::string_view field)
{
    std::string text(field);
    for (const std::string_view mark : {"\u00a0", "\u202f", "\u2009", "\u2019", "'"}) {
        text = replaced(text, mark, " ");
    }
    const std::string_view whole = std::string_view(text).substr(0, text.find_first_of(".,"));
    if (!isGrouped(whole, ' ') || text.find(' ', whole.size()) != std::string::npos) {
        return std::nullopt;
    }
    std::erase(text, ' ');
    return text;
}

} // namespace

bool isDigits(std::string_view text)
{
    return !text.empty() && std::ranges::all_of(text, isDigit);
}

std::optional<std::int64_t> wholeNumber(std::string_view field)
{
    if (const auto exact = parseNumber<std::int64_t>(field)) {
        return exact;
    }
    const std::size_t exponent = field.find_first_of("eE");
    if (exponent == std::string_view::npos) {
        const std::size_t mark = field.find('.');
        const bool endsInZeros =
            mark != std::string_view::npos && field.find_first_not_of('0', mark + 1) == std::string_view::npos;
        return endsInZeros && !isGrouped(field, '.') ? parseNumber<std::int64_t>(field.substr(0, mark)) : std::nullopt;
    }
    // Without a sign, a field such as 12e4 is more likely a name or a hash.
    const auto value = field.substr(exponent + 1).starts_with('+') ? parseNumber<double>(field) : std::nullopt;
    if (!value || !(std::abs(*value) < 0x1p53) || *value != std::floor(*value)) {
        return std::nullopt;
    }
    // Spreadsheets begin to round at twelve digits.
    const auto digits = static_cast<double>(std::ranges::count_if(field.substr(0, exponent), isDigit));
    return std::abs(*value) < std::max(1e11, std::pow(10.0, digits)) ? std::optional(static_cast<std::int64_t>(*value))
                                                                     : std::nullopt;
}

std::optional<float> narrowed(std::optional<double> value)
{
    return value && std::abs(*value) <= std::numeric_limits<float>::max() ? std::optional(static_cast<float>(*value))
                                                                          : std::nullopt;
}

std::optional<Time> parseExactly(std::string_view text)
{
    const std::size_t point = std::min(text.find('.'), text.size());
    if (const auto whole = parseNumber<std::int64_t>(text.substr(0, point))) {
        if (point == text.size()) {
            return Time{*whole};
        }
        if (const auto fraction = parseNumber<double>(text.substr(point));
            fraction && isDigits(text.substr(point + 1))) {
            return Time{*whole, text.starts_with('-') ? -*fraction : *fraction};
        }
    }
    const std::optional<double> value = parseNumber<double>(text);
    if (!value || !std::isfinite(*value)) {
        return std::nullopt;
    }
    // What is too large for a time may still be a weight.
    const double whole = std::abs(*value) < 0x1p63 ? std::trunc(*value) : 0;
    return Time{static_cast<std::int64_t>(whole), *value - whole};
}

bool isMissing(std::string_view field)
{
    return field.empty() || (!isDigit(field.front()) && isOneOf(lowercase(field), "nan na n/a #n/a null \\n"));
}

std::string_view NumberStyle::plain(std::string_view field, std::int64_t line)
{
    if (std::ranges::any_of(field, [](unsigned char letter) { return letter <= '\'' || letter > 127; })) {
        if (std::optional<std::string> unspaced = withoutSpacing(field)) {
            // Where spaces part the thousands, any other mark is the decimal one.
            m_surelyComma = m_surelyComma || unspaced->find(',') != std::string::npos;
            m_plain = replaced(*unspaced, ",", ".");
            return m_plain;
        }
    }
    const std::size_t last = field.find_last_of(".,");
    if (last == std::string_view::npos) {
        return field;
    }
    const char mark = field[last];
    const char other = mark == '.' ? ',' : '.';
    const bool alone = field.find_first_of(".,") == last;
    const bool grouped = isGrouped(field, mark);
    if (!alone && !grouped && !isGrouped(field.substr(0, last), other)) {
        return field;
    }
    const char decimal = alone || !grouped ? mark : other;
    if (!alone || !grouped) {
        (decimal == '.' ? m_surelyPoint : m_surelyComma) = true;
    } else if (auto& doubt = mark == '.' ? m_doubtfulPoint : m_doubtfulComma; !doubt) {
        doubt = {line, std::string(field)};
    }
    if (alone && mark == '.') {
        return field;
    }
    m_plain = field;
    std::erase(m_plain, decimal == '.' ? ',' : '.');
    std::ranges::replace(m_plain, ',', '.');
    return m_plain;
}

std::optional<NumberStyle::Doubt> NumberStyle::doubt(char separator) const
{
    // Semicolons part the fields just where commas are decimal.
    const bool commasAreDecimal = !m_surelyPoint && (m_surelyComma || separator == ';');
    if (m_doubtfulComma && !commasAreDecimal) {
        return m_doubtfulComma;
    }
    return usesCommas() && commasAreDecimal ? m_doubtfulPoint : std::nullopt;
}

} // namespace gnnscope
