#include "engine/formats/edges/plain_rows.h"

#include "support/parallel.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace gnnscope {
namespace {

/// Walks over lines that each end with a line feed, which therefore stops every loop here.
class Cursor {
public:
    Cursor(std::string_view lines, char separator) : m_at(lines.begin()), m_end(lines.end()), m_separator(separator) {}

    const char* position() const { return m_at; }

    bool takeLineEnd()
    {
        while (*m_at == ' ' || *m_at == '\r' || *m_at == '\t') {
            ++m_at;
        }
        const bool found = *m_at == '\n';
        m_at += found ? 1 : 0;
        return found;
    }

    void skipSpaces()
    {
        while (*m_at == ' ' || (*m_at == '\t' && m_separator == blanks)) {
            ++m_at;
        }
    }

    bool takeSeparator()
    {
        if (*m_at != m_separator && (*m_at != '\t' || m_separator != blanks)) {
            return false;
        }
        ++m_at;
        skipSpaces();
        return true;
    }

    bool takeWhole(std::uint64_t& value)
    {
        constexpr int mostDigits = 18;
        const char* first = m_at;
        const char* at = m_at;
        std::uint64_t sum = 0;
        for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - '0') <= 9; ++at) {
            sum = (sum * 10) + digit;
        }
        value = sum;
        m_at = at;
        return at > first && at - first <= mostDigits;
    }

    bool takeWeight(float& weight)
    {
        double value = 0;
        const auto [end, error] = std::from_chars(m_at, m_end, value);
        const std::optional<float> finite = narrowed(value);
        m_at = end;
        weight = finite.value_or(0);
        return error == std::errc() && finite;
    }

    bool takeTime(Time& time)
    {
        const char* first = m_at;
        if (std::uint64_t whole = 0; takeWhole(whole) && *m_at != '.' && (*m_at | ' ') != 'e') {
            time = {static_cast<std::int64_t>(whole)};
            return true;
        }
        while ((*m_at >= '0' && *m_at <= '9') || *m_at == '.' || *m_at == '-' || *m_at == '+' || (*m_at | ' ') == 'e') {
            ++m_at;
        }
        const std::optional<Time> exact = parseExactly({first, m_at});
        time = exact.value_or(Time());
        return exact.has_value();
    }

private:
    const char* m_at;
    const char* m_end;
    char m_separator;
};

struct Row {
    std::uint64_t source = 0;
    std::uint64_t target = 0;
    float weight = 0;
    Time time;
};

bool takeField(Cursor& cursor, Role role, Row& row)
{
    if (role <= Role::Item) {
        return cursor.takeWhole(role == Role::Source ? row.source : row.target);
    }
    if (role == Role::Weight) {
        return cursor.takeWeight(row.weight);
    }
    Time ignored;
    return cursor.takeTime(role == Role::Skip ? ignored : row.time);
}

PlainRowReader::Progress readShare(std::string_view lines, const Roles& roles, char separator, EdgeColumns& share)
{
    // Moved out and back, so that threads do not write to vectors that lie in the same cache line.
    EdgeColumns columns = std::move(share);
    const bool weighted = findFamily(roles, Role::Weight).has_value();
    const bool timed = findFamily(roles, Role::Time) || findFamily(roles, Role::WeightOrTime);
    Cursor cursor(lines, separator);
    PlainRowReader::Progress progress;
    for (; progress.bytes < lines.size(); progress.bytes = cursor.position() - lines.begin(), ++progress.lines) {
        cursor.skipSpaces();
        if (*cursor.position() <= '\r' && *cursor.position() != '\t' && cursor.takeLineEnd()) {
            continue;
        }
        Row row;
        bool plain = takeField(cursor, roles.front(), row);
        for (auto role = roles.begin() + 1; plain && role != roles.end(); ++role) {
            plain = cursor.takeSeparator() && takeField(cursor, *role, row);
        }
        if (!plain || !cursor.takeLineEnd()) {
            break;
        }
        columns.sources.push_back(row.source);
        columns.targets.push_back(row.target);
        if (weighted) {
            columns.weights.push_back(row.weight);
        }
        if (timed) {
            columns.times.push_back(row.time);
        }
    }
    share = std::move(columns);
    return progress;
}

template <class Column>
void gather(Column EdgeColumns::* column, std::vector<EdgeColumns>& shares, std::size_t usable, EdgeColumns& all)
{
    for (std::size_t share = 0; share < shares.size(); ++share) {
        Column& own = shares[share].*column;
        if (share < usable) {
            (all.*column).insert((all.*column).end(), own.begin(), own.end());
        }
        own.clear();
    }
}

} // namespace

PlainRowReader::PlainRowReader(Roles roles, char separator, int threads)
    : m_roles(std::move(roles)), m_separator(separator), m_shares(threads)
{
}

bool PlainRowReader::canRead(const Roles& roles)
{
    return std::ranges::all_of(
        roles, [](Role role) { return role <= Role::Time || role == Role::Skip || role == Role::WeightOrTime; });
}

PlainRowReader::Progress PlainRowReader::read(std::string_view lines, EdgeColumns& columns)
{
    constexpr std::size_t leastShareBytes = 1 << 17;
    const int count = static_cast<int>(std::clamp<std::size_t>(lines.size() / leastShareBytes, 1, m_shares.size()));
    const auto startOf = [&](int share) {
        return share == 0 ? 0 : lines.find('\n', (lines.size() * share / count) - 1) + 1;
    };
    std::vector<Progress> made(count);
    parallelFor(count, count, [&](int share) {
        made[share] = readShare(lines.substr(startOf(share), startOf(share + 1) - startOf(share)), m_roles, m_separator,
                                m_shares[share]);
    });
    Progress total;
    int usable = 0;
    for (; usable < count && total.bytes == startOf(usable); ++usable) {
        total = {total.bytes + made[usable].bytes, total.lines + made[usable].lines};
    }
    // Touching new memory takes as long as parsing, so this is shared too.
    parallelFor(2, count, [&](int half) {
        if (half == 0) {
            gather(&EdgeColumns::sources, m_shares, usable, columns);
            gather(&EdgeColumns::weights, m_shares, usable, columns);
        } else {
            gather(&EdgeColumns::targets, m_shares, usable, columns);
            gather(&EdgeColumns::times, m_shares, usable, columns);
        }
    });
    return total;
}

} // namespace gnnscope
