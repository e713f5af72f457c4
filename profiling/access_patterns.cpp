#include "profiling/access_patterns.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace gnnscope {

std::int64_t ReuseDistances::touch(std::uint64_t line)
{
    if (m_now + 1 >= std::ssize(m_marks)) {
        compact();
    }
    const std::int64_t before = std::exchange(m_lastUse[line], ++m_now);
    const std::int64_t distance = before == 0 ? firstUse : std::ssize(m_lastUse) - marksUpTo(before);
    if (before != 0) {
        mark(before, -1);
    }
    mark(m_now, 1);
    return distance;
}

void ReuseDistances::mark(std::int64_t time, int change)
{
    for (; time < std::ssize(m_marks); time += time & -time) {
        m_marks[time] += change;
    }
}

std::int64_t ReuseDistances::marksUpTo(std::int64_t time) const
{
    std::int64_t sum = 0;
    for (; time > 0; time -= time & -time) {
        sum += m_marks[time];
    }
    return sum;
}

void ReuseDistances::compact()
{
    constexpr std::size_t fewestTimes = 1024;
    for (auto& [line, time] : m_lastUse) {
        time = marksUpTo(time);
    }
    m_marks.assign(fewestTimes + (8 * m_lastUse.size()), 0);
    for (m_now = 0; m_now < std::ssize(m_lastUse);) {
        mark(++m_now, 1);
    }
}

AccessPatterns::AccessPatterns(int lineBytes, std::size_t levels, int oneIn)
    : m_lineBytes(lineBytes), m_levels(levels), m_oneIn(oneIn), m_curve(lineBytes)
{
}

void AccessPatterns::beginOperator(std::span<const std::uint8_t> bandOfRow)
{
    m_curve.flush();
    m_distances = {};
    m_bandOfRow = bandOfRow;
    m_band = -1;
    m_pictured = !m_sources.empty();
}

void AccessPatterns::follow(std::int64_t source, std::int64_t target)
{
    constexpr std::size_t mostSources = 1 << 18;
    m_band = target >= 0 && target < std::ssize(m_bandOfRow) ? m_bandOfRow[target] : -1;
    if (m_pictured || m_followed++ % m_stride != 0) {
        return;
    }
    m_sources.push_back(source);
    if (m_sources.size() == mostSources) {
        for (std::size_t kept = 0; kept < mostSources / 2; ++kept) {
            m_sources[kept] = m_sources[2 * kept];
        }
        m_sources.resize(mostSources / 2);
        m_stride *= 2;
    }
}

void AccessPatterns::touch(std::uint64_t line, Traffic traffic, std::size_t level, int newBytes)
{
    m_curve.touch(line);
    Tally& tally = m_byTraffic.at(static_cast<std::size_t>(traffic));
    tally.counts.add(level);
    tally.usedBytes += newBytes;
    const std::int64_t distance = m_distances.touch(line);
    if (traffic != Traffic::Features) {
        return;
    }
    if (distance == ReuseDistances::firstUse) {
        ++m_firstUses;
    } else {
        const std::size_t bin =
            std::bit_width(static_cast<std::uint64_t>(((distance * m_oneIn) + 1) * m_lineBytes) - 1);
        m_reuses.resize(std::max(m_reuses.size(), bin + 1));
        ++m_reuses[bin];
    }
    if (m_band >= 0) {
        m_byBand.resize(std::max<std::size_t>(m_byBand.size(), m_band + 1));
        ++m_byBand[m_band].all;
        m_byBand[m_band].near += level + 1 < std::max<std::size_t>(m_levels, 2) ? 1 : 0;
    }
}

AdjacencyPicture AccessPatterns::picture() const
{
    constexpr std::int64_t largestSide = 160;
    if (m_sources.empty()) {
        return {};
    }
    const std::int64_t rows = std::ranges::max(m_sources) + 1;
    const std::int64_t side = std::min({largestSide, rows, std::ssize(m_sources)});
    std::vector<std::int64_t> cells(side * side);
    for (std::int64_t time = 0; time < std::ssize(m_sources); ++time) {
        ++cells[(m_sources[time] * side / rows * side) + (time * side / std::ssize(m_sources))];
    }
    return shadedPicture(cells, static_cast<int>(side),
                         static_cast<double>(m_sources.size()) / static_cast<double>(side));
}

void AccessPatterns::writeTo(Run& run) const
{
    run.missCurve = m_curve.points();
    run.accesses = picture();
    run.arrays.clear();
    for (const Tally& tally : m_byTraffic) {
        Readings& readings = run.arrays.emplace_back();
        noteHitRates(tally.counts, m_levels, readings);
        if (const std::int64_t fetched = tally.counts.reached[1] * m_lineBytes; fetched > 0) {
            readings.set(metric::lineUse,
                         std::min(1.0, static_cast<double>(tally.usedBytes) / static_cast<double>(fetched)));
        } else {
            readings.setUnavailable(metric::lineUse, "No line was fetched.");
        }
    }
    if (const std::optional<double> use = run.arrays.front().value(metric::lineUse)) {
        run.metrics.set(metric::lineUse, *use);
    }
    const auto reads = static_cast<double>(std::reduce(m_reuses.begin(), m_reuses.end(), m_firstUses));
    run.reuses.clear();
    for (std::size_t bin = std::countr_zero(static_cast<unsigned>(m_lineBytes)); bin < m_reuses.size(); ++bin) {
        run.reuses.push_back({std::int64_t{1} << bin, static_cast<double>(m_reuses[bin]) / reads});
    }
    run.bands.resize(std::max(run.bands.size(), m_byBand.size()));
    for (std::size_t band = 0; band < m_byBand.size(); ++band) {
        const Reads& own = m_byBand[band];
        run.bands[band].hitRate =
            own.all > 0 ? std::optional(static_cast<double>(own.near) / static_cast<double>(own.all)) : std::nullopt;
    }
}

} // namespace gnnscope
