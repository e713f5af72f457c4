#include "app/report/figure_style.h"

#include "support/errors.h"
#include "support/text.h"

#include <cmath>
#include <format>

namespace gnnscope {

void FigureStyle::setSize(std::string_view text)
{
    std::string numbers = replaced(replaced(lowercase(text), "×", "x"), " ", "");
    double inchesPerUnit = 1;
    for (const auto& [unit, inches] : {std::pair("in", 1.0), {"cm", 1 / 2.54}, {"mm", 1 / 25.4}}) {
        if (numbers.ends_with(unit)) {
            numbers = replaced(numbers, unit, "");
            inchesPerUnit = inches;
        }
    }
    const std::vector<std::string_view> sides = split(numbers, 'x');
    const auto inchesOf = [&](std::string_view side) {
        const double inches = parseNumber<double>(side).value_or(0) * inchesPerUnit;
        if (sides.size() > 2 || std::isnan(inches) || inches < leastInches || inches > mostInches) {
            throw InputError(std::format(
                "--size {}: expected a width, or a width and a height, from {} to {} inches, such as 3.5x2.4 or 12x8cm",
                inQuotes(text), leastInches, mostInches));
        }
        return inches;
    };
    widthInches = inchesOf(sides.front());
    heightInches = sides.size() > 1 ? inchesOf(sides.back()) : 0;
}

} // namespace gnnscope
