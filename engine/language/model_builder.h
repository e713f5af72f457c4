#pragma once

#include "engine/ir/model.h"
#include "engine/language/parameter_names.h"
#include "engine/language/syntax.h"

#include <set>
#include <span>
#include <utility>
#include <variant>

namespace gnnscope {

struct Rows {
    int op;
};

/// What the data says of each edge, with or without the loops that were there where it was written.
struct EdgeData {
    EdgeFactor factor = EdgeFactor::One;
    bool selfLoops = false;
};

/// A row for each edge: its source's, times a factor. Aggregated at once it is never stored, and used in any other way
/// it becomes Rows.
struct Messages {
    int op;
    EdgeFactor factor = EdgeFactor::One;
    bool selfLoops = false;
};

/// Whose self loops a value gets that is written on one side of `with self_loops` and used on the other.
enum class LoopRule : std::uint8_t {
    WhereWritten,
    WhereUsed, ///< the first release's, which still serves the models that compile under no other
};

struct StoreName {
    int index;
};

/// What an expression of the language yields.
using Value = std::variant<double, std::string, Rows, Messages, EdgeData, StoreName, Moment, TimeSpan, BlockShape>;

struct Argument {
    Value value;
    Position position;

    double number() const;
    int wholeNumber(int least, int most) const;
};

/// Thrown where a model asks for data that can be added. It is then compiled again, for these sizes.
struct NeedsMoreData : std::exception {
    explicit NeedsMoreData(ModelSizes needed) : sizes(std::move(needed)) {}

    ModelSizes sizes;
};

/// Collects a model's operators, names them and their parameters, and drops those that the output does not need.
class ModelBuilder {
public:
    ModelBuilder(const ModelSizes& sizes, LoopRule loopRule);

    const Operator& at(int op) const { return m_drafts[op].op; }
    std::string describe(const Value& value) const;

    /// The operator that gives these rows. Edges' rows that were only described so far are made now.
    int rowsOf(const Argument& argument);
    /// Throws unless they are in that domain.
    int rowsOf(const Argument& argument, Domain domain, std::string_view hint);

    /// The width and the domain are the input's unless a width is given; then the domain is still the input's, except
    /// for an aggregation. A Naming without a stem continues that of the input.
    Rows append(Operator op, std::string_view role, const Position& position, const Naming& naming = {});
    Rows slice(int op, int firstColumn, int width, const Position& position);

    /// The data's own features, and one of its other attributes.
    Rows features();
    Rows attribute(const std::string& name, const Position& position);

    void addConstant(const std::string& name, double value);

    bool selfLoops() const { return m_selfLoops; }
    /// Whether a value that was written with or without loops has them where it is used now.
    bool loopsOf(bool written, const Position& use);
    /// The first use on which the two rules disagree.
    const std::optional<Position>& firstCrossing() const { return m_firstCrossing; }
    /// Returns the setting before.
    bool setSelfLoops(bool selfLoops) { return std::exchange(m_selfLoops, selfLoops); }

    /// Which rows share the weights that are made from now on. Returns the setting before.
    WeightsPer setWeightsPer(WeightsPer per) { return std::exchange(m_per, per); }
    WeightsPer weightsPer() const { return m_per; }
    /// Operators are named after this path of a PyTorch module, unless it is empty. Returns the one before.
    std::string setModule(std::string path) { return std::exchange(m_module, std::move(path)); }
    /// Operators get this line in place of their own, unless it is 0. Returns the one before.
    int setCallLine(int line) { return std::exchange(m_callLine, line); }

    const ModelSizes& sizes() const { return m_sizes; }

    /// The first call makes the model a temporal one.
    Temporal& temporal();
    bool isTemporal() const { return m_temporal.has_value(); }
    /// The same number for the same shape.
    int blockOf(const BlockShape& shape);
    /// The block whose edges source() and target() mean; none outside any.
    int block() const { return m_block; }
    int setBlock(int block) { return std::exchange(m_block, block); }
    /// An operator that gives the span, yet to be appended.
    Operator elapsed(const TimeSpan& span, const Position& position);

    /// On a typed graph, the operators between these two stay within one relation, as those of a layer do.
    void beginCall();
    void endCall();
    void beginLayer(Layer layer, const std::map<std::string, Value>& arguments);
    void endLayer(std::span<const Argument> results);
    /// Marks those of a layer's results that are rows of edges, so that the check stores them.
    void keepEdgeRows(std::span<const Argument> results);

    Model finish(const Argument& output, std::optional<Reduction> readout);

private:
    struct Draft {
        Operator op;
        Naming naming;
        Position position;
        int edgeCost = 0; ///< operators that it takes to work out one edge's row from those of nodes
    };

    int withLearnedRows(int own);
    void noteTypes(Operator& op, const Naming& naming, const Position& position) const;
    bool isOfEdges(const Value& value) const;
    int appendHead(int nodes, Reduction readout, const Position& position);
    int storedRows(int store, const Position& position);
    void requireFitsBlock(const Operator& op, const Position& position);
    int appendLinkHead(int nodes, const Position& position);
    std::vector<bool> neededFor(int output) const;

    ModelSizes m_sizes;
    std::vector<Draft> m_drafts;
    std::vector<Layer> m_layers;        ///< one without an output is only a helper, whose operators are the model's own
    std::set<int> m_withSeveralResults; ///< of those; each ends with the last of its operators that is needed
    std::vector<std::tuple<int, std::string, double>> m_constants;
    bool m_insideLayer = false;
    int m_calls = 0;
    int m_callDepth = 0;
    bool m_takesEdges = false;
    bool m_selfLoops = false;
    WeightsPer m_per = WeightsPer::Model;
    LoopRule m_loopRule;
    std::optional<Position> m_firstCrossing;
    std::optional<Temporal> m_temporal;
    int m_block = none;
    int m_callLine = 0;
    std::string m_module;
    bool m_headBegun = false;
};

} // namespace gnnscope
