#pragma once

#include <string>

namespace gnnscope {

/// How a chart that stands alone is set on its sheet.
struct FigureStyle {
    static constexpr double leastInches = 1;
    static constexpr double mostInches = 30;
    static constexpr double leastPoints = 4;
    static constexpr double mostPoints = 40;

    double widthInches = 3.5; ///< one column of a paper
    double heightInches = 0;  ///< 0 for what the chart needs
    std::string font;         ///< empty for the window's
    double fontPoints = 0;    ///< of its labels; 0 for 8, or for 6 in the kinds that need width
    bool showsTitle = true;
    bool showsNote = true;

    /// `WIDTH[xHEIGHT][in|cm|mm]`. Throws InputError.
    void setSize(std::string_view text);
};

} // namespace gnnscope
