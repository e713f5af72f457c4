#pragma once

#include "app/report/figure_style.h"
#include "app/views/chart.h"

namespace gnnscope {

/// A report before it has a format. All of its text is plain, and each format escapes it in its own way.
struct Document {
    struct Heading {
        std::string text;
        int level = 2; ///< the title has 1
    };
    struct Paragraph {
        std::string text;
        bool leads = false;
    };
    struct Items {
        std::vector<std::string> texts;
    };
    struct Code {
        std::string text;
    };
    using Block = std::variant<Heading, Paragraph, Items, Code, Chart>;

    /// Null unless the document is one chart and nothing else.
    const Chart* loneChart() const { return blocks.size() == 1 ? std::get_if<Chart>(blocks.data()) : nullptr; }

    std::string title;
    std::vector<Block> blocks;
    FigureStyle figure; ///< of a lone chart
};

/// For std::visit.
template <class... Cases>
struct EachOf : Cases... {
    using Cases::operator()...;
};
template <class... Cases>
EachOf(Cases...) -> EachOf<Cases...>;

} // namespace gnnscope
