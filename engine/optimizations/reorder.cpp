#include "engine/optimizations/optimization.h"

#include <map>

namespace gnnscope {

Optimization optimization::reorder()
{
    return {
        .name = "reorder",
        .label = "Reorder nodes",
        .section = "Memory and cache",
        .explanation = "Renumbers the nodes once, so that a row is still in cache when it is next needed. RCM gives "
                       "neighbours nearby ids, and Degree puts the hubs together. Shuffle destroys the order of the "
                       "file, to show what it was worth.",
        .choices = {{"rcm", "RCM"}, {"degree", "Degree"}, {"shuffle", "Shuffle"}},
        .onWhenTuned = false,
        .apply =
            [](Tuning& tuning, std::string_view value) {
                static const std::map<std::string_view, NodeOrder> orders{
                    {"rcm", NodeOrder::Rcm}, {"degree", NodeOrder::Degree}, {"shuffle", NodeOrder::Shuffle}};
                tuning.order = orders.at(value);
            },
    };
}

} // namespace gnnscope
