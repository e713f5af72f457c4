#include "app/views/chart.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {

Axis linearAxis(std::string title, double low, double high, std::string_view suffix, double scale)
{
    constexpr double mostSteps = 6;
    Axis axis{.title = std::move(title), .low = low, .high = high > low && std::isfinite(high) ? high : low + 1};
    const double rough = (axis.high - low) * scale / mostSteps;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    double step = 10 * power;
    for (const double factor : {5, 2, 1}) {
        step = factor * power >= rough ? factor * power : step;
    }
    const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
    for (auto index = std::llround(std::ceil(low * scale / step));
         static_cast<double>(index) * step <= axis.high * scale * (1 + 1e-9); ++index) {
        const double shown = static_cast<double>(index) * step;
        axis.ticks.push_back({.value = shown / scale, .label = std::format("{:.{}f}{}", shown, decimals, suffix)});
    }
    return axis;
}

Axis timeAxis(double lowMs, double highMs)
{
    if (highMs < 1) {
        return linearAxis("Time (µs)", lowMs, highMs, "", 1e3);
    }
    return highMs < 5000 ? linearAxis("Time (ms)", lowMs, highMs) : linearAxis("Time (s)", lowMs, highMs, "", 1e-3);
}

Axis logAxis(std::string title, double low, double high)
{
    constexpr double mostTicks = 7;
    const bool usable = low > 0 && high >= low && std::isfinite(high);
    Axis axis{.title = std::move(title), .low = usable ? std::log10(low) : 0, .high = usable ? std::log10(high) : 1};
    axis.high = std::max(axis.high, axis.low + 0.5);
    const auto stride = static_cast<int>(std::ceil((axis.high - axis.low) / mostTicks));
    const std::vector<double> factors = axis.high - axis.low < 2 ? std::vector{1.0, 2.0, 5.0} : std::vector{1.0};
    for (auto power = static_cast<int>(std::floor(axis.low)); power <= axis.high; ++power) {
        for (const double factor : factors) {
            if (const double at = power + std::log10(factor);
                power % stride == 0 && at >= axis.low - 1e-9 && at <= axis.high + 1e-9) {
                const int thousands = std::clamp(power / 3, 0, 4);
                axis.ticks.push_back({at, std::format("{:g}{}", factor * std::pow(10, power - (3 * thousands)),
                                                      std::array{"", "k", "M", "G", "T"}.at(thousands))});
            }
        }
    }
    return axis;
}

Axis shareAxis(std::string title)
{
    Axis axis{.title = std::move(title)};
    for (int percent = 0; percent <= 100; percent += 25) {
        axis.ticks.push_back({.value = percent / 100.0, .label = std::format("{}%", percent)});
    }
    return axis;
}

std::string sourcesText(const Chart& chart)
{
    std::vector<std::string> names;
    names.reserve(chart.sources.size());
    for (const Source source : chart.sources) {
        names.emplace_back(nameOf(source));
    }
    return joined(names, ", ");
}

std::string captionOf(const Chart& chart)
{
    return chart.title + (chart.sources.empty() ? "" : " (" + sourcesText(chart) + ")");
}

} // namespace gnnscope
