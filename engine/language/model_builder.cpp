#include "engine/language/model_builder.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {
namespace {

constexpr int mostOperators = 2000;
constexpr int mostEdgeCost = 200;
constexpr int seededEdgeFeatures = 8;

Domain domainAfter(const Aggregation& aggregation)
{
    if (aggregation.relation == Relation::SourceOf || aggregation.relation == Relation::TargetOf) {
        return aggregation.selfLoops ? Domain::LoopedEdges : Domain::Edges;
    }
    return aggregation.relation == Relation::Members ? Domain::Graphs : Domain::Nodes;
}

} // namespace

double Argument::number() const
{
    if (const auto* given = std::get_if<double>(&value)) {
        return *given;
    }
    position.fail(std::format("expected a number, but this is {}",
                              std::holds_alternative<std::string>(value) ? "a text" : "rows"));
}

int Argument::wholeNumber(int least, int most) const
{
    const double given = number();
    if (given < least || given > most || given != std::floor(given)) {
        position.fail(std::format("expected a whole number from {} to {}, but this is {}", least, most, given));
    }
    return static_cast<int>(given);
}

ModelBuilder::ModelBuilder(const ModelSizes& sizes, LoopRule loopRule)
    : m_sizes(sizes), m_drafts{{.op = {.name = "input", .width = sizes.features}}}, m_loopRule(loopRule)
{
}

bool ModelBuilder::loopsOf(bool written, const Position& use)
{
    if (written != m_selfLoops && !m_firstCrossing) {
        m_firstCrossing = use;
    }
    return m_loopRule == LoopRule::WhereWritten ? written : m_selfLoops;
}

std::string ModelBuilder::describe(const Value& value) const
{
    if (const auto* rows = std::get_if<Rows>(&value)) {
        return shapeOf(at(rows->op));
    }
    if (const auto* messages = std::get_if<Messages>(&value)) {
        return shapeOf({.domain = Domain::Edges, .width = at(messages->op).width});
    }
    if (std::holds_alternative<EdgeData>(value)) {
        return "a row for each edge";
    }
    if (std::holds_alternative<Moment>(value) || std::holds_alternative<TimeSpan>(value)) {
        return "a time";
    }
    if (std::holds_alternative<StoreName>(value) || std::holds_alternative<BlockShape>(value)) {
        return std::holds_alternative<StoreName>(value) ? "a memory or a mailbox" : "a block";
    }
    return std::holds_alternative<double>(value) ? "a number" : "a text";
}

int ModelBuilder::rowsOf(const Argument& argument)
{
    const Position& position = argument.position;
    if (const auto* rows = std::get_if<Rows>(&argument.value)) {
        return rows->op;
    }
    if (const auto* store = std::get_if<StoreName>(&argument.value)) {
        return storedRows(store->index, position);
    }
    if (const auto* moment = std::get_if<Moment>(&argument.value)) {
        return rowsOf({TimeSpan{.later = *moment}, position});
    }
    if (const auto* span = std::get_if<TimeSpan>(&argument.value)) {
        return append(elapsed(*span, position), "elapsed time", position).op;
    }
    if (const auto* messages = std::get_if<Messages>(&argument.value)) {
        const Rows sent = append(
            {.kind = OperatorKind::Aggregate,
             .input = messages->op,
             .aggregation = {.selfLoops = loopsOf(messages->selfLoops, position), .relation = Relation::SourceOf},
             .block = m_block},
            "source", position);
        return messages->factor == EdgeFactor::One
                   ? sent.op
                   : append({.kind = OperatorKind::Multiply,
                             .input = sent.op,
                             .other = rowsOf({EdgeData{messages->factor, messages->selfLoops}, position})},
                            "multiply", position)
                         .op;
    }
    const auto* data = std::get_if<EdgeData>(&argument.value);
    if (data == nullptr) {
        position.fail(std::format("expected rows, but this is {}", describe(argument.value)));
    }
    const bool ofFeatures = data->factor == EdgeFactor::Features;
    if (ofFeatures && m_sizes.edgeFeatures == 0) {
        if (isTemporal()) {
            position.fail("this graph has no edge features");
        }
        ModelSizes seeded = m_sizes;
        seeded.edgeFeatures = seededEdgeFeatures;
        throw NeedsMoreData(seeded);
    }
    const bool selfLoops = loopsOf(data->selfLoops, position);
    return append({.kind = OperatorKind::EdgeInput,
                   .domain = selfLoops ? Domain::LoopedEdges : Domain::Edges,
                   .width = ofFeatures ? m_sizes.edgeFeatures : 1,
                   .aggregation = {.factor = data->factor, .selfLoops = selfLoops},
                   .block = m_block},
                  ofFeatures ? "edge features" : (data->factor == EdgeFactor::One ? "ones" : "edge weights"), position)
        .op;
}

int ModelBuilder::rowsOf(const Argument& argument, Domain domain, std::string_view hint)
{
    const int op = rowsOf(argument);
    if (at(op).domain != domain && !(isEdges(domain) && isEdges(at(op).domain))) {
        argument.position.fail(std::format("expected a row for each {}, but this is {}{}",
                                           isEdges(domain) ? "edge" : "node", shapeOf(at(op)),
                                           at(op).domain == Domain::Graphs ? "" : hint));
    }
    return op;
}

Rows ModelBuilder::append(Operator op, std::string_view role, const Position& position, const Naming& naming)
{
    if (std::ssize(m_drafts) > mostOperators) {
        position.fail(std::format("the model has more operators than the limit of {}", mostOperators));
    }
    if (op.input != none) {
        op.width = op.width > 0 ? op.width : at(op.input).width;
        if (op.kind != OperatorKind::Aggregate) {
            op.domain = at(op.input).domain;
            op.block = at(op.input).block;
        } else if (!op.is(Relation::Regrouped)) {
            op.domain = domainAfter(op.aggregation);
        }
    }
    requireFitsBlock(op, position);
    noteTypes(op, naming, position);
    op.name = m_layers.empty() ? std::string(role) : std::format("layer {} · {}", m_layers.size(), role);
    if (m_headBegun || (op.block != none && !temporal().blocks[op.block].belongsToNodes())) {
        op.name = std::format("{} · {}", m_headBegun ? "link" : "events", role);
    }
    if (!m_module.empty()) {
        op.name = std::format("{} · {}", m_module, role);
    } else if (naming.stem.starts_with("convs.")) {
        position.fail(
            std::format("{} is how the weights of layers are named, so choose another name", inQuotes(naming.stem)));
    }
    op.line = m_callLine != 0 ? m_callLine : position.line;
    op.layer = m_insideLayer ? static_cast<int>(m_layers.size()) - 1 : none;
    // The check stores only the edges' rows that layers pass on, and pays again for each use of any other.
    int edgeCost = isEdges(op.domain) ? 1 : 0;
    for (const int read : op.inputs()) {
        edgeCost += read != none && edgeCost > 0 ? m_drafts[read].edgeCost : 0;
    }
    if (edgeCost > mostEdgeCost) {
        position.fail(
            std::format("this takes more than {} operations on each edge, which is the limit between two aggregations",
                        mostEdgeCost));
    }
    m_drafts.push_back({.op = std::move(op), .naming = naming, .position = position, .edgeCost = edgeCost});
    return {static_cast<int>(m_drafts.size()) - 1};
}

Rows ModelBuilder::slice(int op, int firstColumn, int width, const Position& position)
{
    if (width == at(op).width) {
        return {op};
    }
    return append({.kind = OperatorKind::Slice, .width = width, .input = op, .firstColumn = firstColumn}, "slice",
                  position);
}

void ModelBuilder::noteTypes(Operator& op, const Naming& naming, const Position& position) const
{
    op.call = m_callDepth > 0 ? m_calls : none;
    const bool hasWeights = !naming.stem.empty() || !naming.leaf.empty();
    const bool reduces = op.is(Relation::Neighbours) || op.is(Relation::Incoming) || op.kind == OperatorKind::Softmax;
    if (hasWeights || (reduces && m_per == WeightsPer::Relation)) {
        op.per = m_per;
    }
    if (op.per != WeightsPer::Model && op.domain == Domain::Graphs) {
        position.fail("a whole graph has no type, so its weights belong outside this block");
    }
    if (op.per == WeightsPer::NodeType && op.domain != Domain::Nodes) {
        position.fail("'with per_type' is for the rows of nodes. For those of edges, use 'with per_relation'");
    }
}

void ModelBuilder::addConstant(const std::string& name, double value)
{
    m_constants.emplace_back(m_insideLayer ? static_cast<int>(m_layers.size()) - 1 : none, name, value);
}

bool ModelBuilder::isOfEdges(const Value& value) const
{
    const auto* rows = std::get_if<Rows>(&value);
    return rows != nullptr ? isEdges(at(rows->op).domain)
                           : std::holds_alternative<Messages>(value) || std::holds_alternative<EdgeData>(value);
}

void ModelBuilder::beginCall()
{
    m_calls += m_callDepth++ == 0 ? 1 : 0;
}

void ModelBuilder::endCall()
{
    --m_callDepth;
}

void ModelBuilder::beginLayer(Layer layer, const std::map<std::string, Value>& arguments)
{
    m_takesEdges = false;
    for (const auto& [name, value] : arguments) {
        // A framework's own layer takes the rows of edges too.
        m_takesEdges = m_takesEdges || (isOfEdges(value) && (!layer.builtIn || isTemporal()));
        if (const auto* number = std::get_if<double>(&value)) {
            layer.numbers[name] = *number;
        }
    }
    layer.builtIn = layer.builtIn && !m_selfLoops;
    m_layers.push_back(std::move(layer));
    m_insideLayer = true;
    beginCall();
}

void ModelBuilder::keepEdgeRows(std::span<const Argument> results)
{
    for (const Argument& result : results) {
        if (const auto* rows = std::get_if<Rows>(&result.value); rows != nullptr && isEdges(at(rows->op).domain)) {
            m_drafts[rows->op].op.passedOn = true;
            m_drafts[rows->op].edgeCost = 1;
        }
    }
}

void ModelBuilder::endLayer(std::span<const Argument> results)
{
    m_insideLayer = false;
    endCall();
    const int index = static_cast<int>(m_layers.size()) - 1;
    // Shared weights belong to the model, so such a layer is no module of its own.
    if (std::ranges::any_of(m_drafts,
                            [&](const Draft& draft) { return draft.op.layer == index && draft.naming.shared; })) {
        return;
    }
    if (results.size() > 1) {
        m_withSeveralResults.insert(index);
        return;
    }
    const Value& result = results.front().value;
    // One that only chooses a block takes no number.
    if (std::holds_alternative<BlockShape>(result) && m_drafts.back().op.layer != index) {
        m_layers.pop_back();
        return;
    }
    const auto* rows = std::get_if<Rows>(&result);
    if (rows != nullptr && !m_takesEdges && !isOfEdges(result) && at(rows->op).layer == index) {
        m_layers.back().output = rows->op;
    }
}

} // namespace gnnscope
