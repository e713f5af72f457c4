#include "engine/optimizations/optimization.h"

#include <map>

namespace gnnscope {

Optimization optimization::reorder()
{
    return {
        .name = "reorder",
        .label = "Reorder nodes",
        .section = "Memory and cache",
        .explanation =
            "Renumbers the nodes once, so that a feature vector is still in cache when it is next needed. Community, "
            "METIS, Gorder and RCM give neighbours nearby ids. Degree and Hub groups put the hubs together. "
            "Shuffle destroys the order of the file, to show what it was worth.",
        .choices = {{"community", "Community"},
                    {"degree", "Degree"},
                    {"hub-groups", "Hub groups"},
                    {"rcm", "RCM"},
                    {"gorder", "Gorder"},
                    {"metis", "METIS"},
                    {"shuffle", "Shuffle"}},
        .onWhenTuned = false,
        .whyNotInPyg = "",
        .tasks = "infer train bfs",
        .whyNotInOtherTasks = "A batch numbers its own nodes.",
        .apply =
            [](Tuning& tuning, std::string_view value) {
                static const std::map<std::string_view, NodeOrder> orders{
                    {"community", NodeOrder::Community},  {"degree", NodeOrder::Degree},
                    {"hub-groups", NodeOrder::HubGroups}, {"rcm", NodeOrder::Rcm},
                    {"gorder", NodeOrder::Gorder},        {"metis", NodeOrder::Metis},
                    {"shuffle", NodeOrder::Shuffle}};
                tuning.order = orders.at(value);
            },
    };
}

} // namespace gnnscope
