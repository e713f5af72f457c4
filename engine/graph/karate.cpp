#include "engine/graph/karate.h"

#include <map>

namespace gnnscope {

Dataset karateClub()
{
    constexpr NodeId members = 34;
    // clang-format off
    const std::map<NodeId, std::vector<NodeId>> laterFriends{
        {0, {1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 17, 19, 21, 31}}, {1, {2, 3, 7, 13, 17, 19, 21, 30}},
        {2, {3, 7, 8, 9, 13, 27, 28, 32}}, {3, {7, 12, 13}}, {4, {6, 10}}, {5, {6, 10, 16}}, {6, {16}},
        {8, {30, 32, 33}}, {9, {33}}, {13, {33}}, {14, {32, 33}}, {15, {32, 33}}, {18, {32, 33}}, {19, {33}},
        {20, {32, 33}}, {22, {32, 33}}, {23, {25, 27, 29, 32, 33}}, {24, {25, 27, 31}}, {25, {31}}, {26, {29, 33}},
        {27, {33}}, {28, {31, 33}}, {29, {32, 33}}, {30, {32, 33}}, {31, {32, 33}}, {32, {33}}};
    // clang-format on
    EdgeList edges{.nodes = members};
    for (const auto& [member, friends] : laterFriends) {
        for (const NodeId other : friends) {
            edges.add(member, other);
        }
    }
    Dataset dataset{
        .graph = symmetrised(buildGraph(edges)), .features = {.width = members}, .nodeLabels = {.classes = 2}};
    for (const char club : std::string_view("0000000001000011001010111111111111")) {
        dataset.nodeLabels.values.push_back(club - '0');
    }
    dataset.features.values.resize(std::size_t{members} * members);
    for (std::size_t member = 0; member < members; ++member) {
        dataset.features.values[member * (members + 1)] = 1;
    }
    return dataset;
}

} // namespace gnnscope
