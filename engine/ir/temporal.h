#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// What a model on a stream of events has beside its operators. There a node's row belongs to a node at a time.
namespace gnnscope {

inline constexpr int none = -1;

/// A time that each row has.
struct Moment {
    enum class Kind : std::uint8_t {
        Start,  ///< of the stream
        Now,    ///< the row's own
        Edge,   ///< of its event or its slot
        Stored, ///< of the node's row in `store`
    };

    Kind kind = Kind::Start;
    int store = none;

    bool operator==(const Moment&) const = default;
};

/// Subtracted in 64 bits. As it stands here it is zero.
struct TimeSpan {
    Moment later;
    Moment earlier;

    bool ofEdges() const { return earlier.kind == Moment::Kind::Edge; }
    bool readsNow() const { return later.kind == Moment::Kind::Now || earlier.kind == Moment::Kind::Now; }
};

/// Which rows, other than those of nodes, a batch has.
struct BlockShape {
    enum class Kind : std::uint8_t {
        Recent,  ///< edges from the last `count` events of each node before its time
        Uniform, ///< from `count` of those, drawn with replacement, or from all if there are no more
        Slots,   ///< an edge without a source for each slot of the node in `store`
        Links,   ///< the batch's events, and then a negative for each
        Events,  ///< the batch's events, once toward each end
        Onward,  ///< each edge of `parent`, from its target on to that one's `count` recent neighbours
        Latest,  ///< a row for each distinct target of `parent`: that of its last edge
        Sources, ///< a row for each distinct source of `parent`
    };

    Kind kind = Kind::Recent;
    int count = 0;
    int parent = none;
    int store = none;

    bool samples() const { return kind == Kind::Recent || kind == Kind::Uniform; }
    /// Whether its edges lead into the nodes of a stage, rather than come from the batch's own events.
    bool belongsToNodes() const { return kind <= Kind::Slots; }
    bool operator==(const BlockShape&) const = default;
};

/// Node memory, or a mailbox: a ring of rows for each node, each with a time. It starts at zero, and has no gradient.
struct StoreShape {
    int width = 0;
    int slots = 1;
};

/// All writes take effect together, after the batch has been scored.
struct StoreWrite {
    int store = none;
    int rows = none; ///< an operator
    Moment time;
};

struct Temporal {
    std::vector<BlockShape> blocks;
    std::vector<StoreShape> stores;
    std::vector<StoreWrite> writes;
    /// The stage of the batch's own nodes. Each stage below has the nodes of the one above and their sampled
    /// neighbours; links and events come after the last.
    int lastStage = 0;
};

} // namespace gnnscope
