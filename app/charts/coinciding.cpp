#include "app/charts/coinciding.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {
namespace {

/// The line's height there, if it reaches that far.
std::optional<double> heightAt(const Lines::Line& line, double x)
{
    const auto after = std::ranges::lower_bound(line.points, x, {}, &std::pair<double, double>::first);
    if (after == line.points.end() || after->first == x) {
        return after == line.points.end() ? std::nullopt : std::optional(after->second);
    }
    if (after == line.points.begin()) {
        return std::nullopt;
    }
    const auto before = after - 1;
    return std::lerp(before->second, after->second, (x - before->first) / (after->first - before->first));
}

} // namespace

std::vector<int> linesOnTopOf(const Lines& lines)
{
    constexpr int probes = 40;
    const double close = (lines.up.high - lines.up.low) * 0.012;
    const auto coincide = [&](const Lines::Line& upper, const Lines::Line& lower) {
        if (upper.colour == lower.colour || !upper.joined || upper.points.empty() || lower.points.empty()) {
            return false;
        }
        int hidden = 0;
        for (int probe = 0; probe < probes; ++probe) {
            const double x = std::lerp(lower.points.front().first, lower.points.back().first, (probe + 0.5) / probes);
            const std::optional<double> one = heightAt(upper, x);
            const std::optional<double> other = heightAt(lower, x);
            hidden += one && other && std::abs(*one - *other) < close ? 1 : 0;
        }
        return hidden >= probes / 8;
    };
    std::vector<int> counts;
    counts.reserve(lines.lines.size());
    for (const Lines::Line& line : lines.lines) {
        counts.push_back(
            static_cast<int>(std::count_if(&line + 1, lines.lines.data() + lines.lines.size(),
                                           [&](const Lines::Line& upper) { return coincide(upper, line); })));
    }
    return counts;
}

} // namespace gnnscope
