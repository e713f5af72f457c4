#pragma once

#include "profiling/metric.h"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A pass's operators, each with its own figures.
namespace gnnscope {

enum class OperatorGroup : std::uint8_t { Aggregate, Transform, Other, Loading };

/// What an operator's result has a row for. None for one that is not the model's, such as the loss.
enum class RowSet : std::uint8_t {
    None,
    Nodes,
    Edges,
    LoopedEdges,
    Graphs,
    Recipients,
    SourcePairs,
    TargetPairs,
    RelationEdges,
    LoopedRelationEdges
};

enum class PassPhase : std::uint8_t { Other, Forward, Backward };

/// "nodes × 64"
inline std::string shapeText(RowSet rows, int width)
{
    constexpr std::array names{
        "",           "nodes",        "edges",        "edges and loops",   "graphs",
        "recipients", "source pairs", "target pairs", "edges by relation", "edges and loops by relation"};
    return rows == RowSet::None ? "" : names.at(static_cast<std::size_t>(rows)) + (" × " + std::to_string(width));
}

struct OperatorRecord {
    std::string name; ///< the same in every run of a workload
    OperatorGroup group = OperatorGroup::Other;
    PassPhase phase = PassPhase::Other;
    int forward = -1; ///< of a backward operator: the one whose backward pass it is
    // Only of a forward operator. The first release stored no layer or line, and few kinds.
    std::string kind; ///< as nameOf(OperatorKind) gives it
    RowSet rows = RowSet::None;
    int width = 0;
    int layer = 0;           ///< from 1; 0 in the model's own body
    int line = 0;            ///< in the model's file, or of the call where it lies in a built-in layer; 0 if unknown
    std::vector<int> inputs; ///< the operators that it reads, and -1 for the features
    std::string fusedInto;   ///< the operator whose figures include this one
    Readings metrics;        ///< empty if it is fused, or did not need to run
    std::string stage;       ///< of a temporal model's pass

    bool hasEdgeRows() const
    {
        return rows == RowSet::Edges || rows == RowSet::LoopedEdges || rows >= RowSet::RelationEdges;
    }
    std::string shape() const { return shapeText(rows, width); }
};

} // namespace gnnscope
