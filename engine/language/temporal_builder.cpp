// The part of ModelBuilder that only temporal models need.
#include "engine/language/model_builder.h"

#include <algorithm>

namespace gnnscope {

Temporal& ModelBuilder::temporal()
{
    return m_temporal ? *m_temporal : m_temporal.emplace();
}

int ModelBuilder::blockOf(const BlockShape& shape)
{
    std::vector<BlockShape>& blocks = temporal().blocks;
    if (std::ranges::count(blocks, shape) == 0) {
        blocks.push_back(shape);
    }
    return static_cast<int>(std::ranges::find(blocks, shape) - blocks.begin());
}

Operator ModelBuilder::elapsed(const TimeSpan& span, const Position& position)
{
    if (const Temporal& known = temporal();
        span.ofEdges() && (m_block == none || !known.blocks[m_block].belongsToNodes())) {
        position.fail("edge_age is known only inside 'with recent(...)', 'with uniform(...)' or 'with slots(...)'");
    }
    return {.kind = OperatorKind::Elapsed,
            .domain = span.ofEdges() ? Domain::Edges : Domain::Nodes,
            .width = 1,
            .block = span.ofEdges() ? m_block : none,
            .span = span};
}

int ModelBuilder::storedRows(int store, const Position& position)
{
    const StoreShape shape = temporal().stores[store];
    const int block = m_block != none && temporal().blocks[m_block].store == store ? m_block : none;
    if (block == none && shape.slots > 1) {
        position.fail("a mailbox with several slots is read inside 'with slots(...)'");
    }
    // A node's row is read once, however often it is named.
    const auto known = std::ranges::find_if(
        m_drafts, [&](const Draft& draft) { return draft.op.store == store && draft.op.block == none; });
    if (block == none && known != m_drafts.end()) {
        return static_cast<int>(known - m_drafts.begin());
    }
    return append({.kind = OperatorKind::Stored,
                   .domain = block == none ? Domain::Nodes : Domain::Edges,
                   .width = shape.width,
                   .block = block,
                   .store = store},
                  "read store", position)
        .op;
}

void ModelBuilder::requireFitsBlock(const Operator& op, const Position& position)
{
    const BlockShape* block = op.block != none ? &temporal().blocks[op.block] : nullptr;
    if (block != nullptr && block->kind == BlockShape::Kind::Slots &&
        (op.is(Relation::SourceOf) || op.kind == OperatorKind::EdgeInput)) {
        position.fail("a slot has no source, weight or features. The mailbox's own name gives its rows");
    }
    if (op.is(Relation::Incoming) || op.kind == OperatorKind::Softmax) {
        if (const int read = at(op.input).block; read != none && !temporal().blocks[read].belongsToNodes()) {
            position.fail("the batch's own events must not reach its scores. They can only be written, after coalesce "
                          "or scatter_mean");
        }
    }
}

int ModelBuilder::appendLinkHead(int nodes, const Position& position)
{
    for (const Draft& draft : m_drafts) {
        const Operator& op = draft.op;
        if (op.kind == OperatorKind::BatchNorm || op.domain == Domain::Graphs || op.aggregation.selfLoops ||
            op.aggregation.factor == EdgeFactor::Norm) {
            draft.position.fail(
                "a temporal model has no batch_norm, readouts, self loops or edge_norm, which would let "
                "a row see later events");
        }
        if (op.kind == OperatorKind::Embedding) {
            draft.position.fail("a temporal model has no embedding; memory() gives each node a row of its own");
        }
        if (op.is(Relation::Neighbours) || (isEdges(op.domain) && op.block == none)) {
            draft.position.fail("a temporal model has edges only inside a block, such as 'with recent(20):'");
        }
    }
    m_headBegun = true;
    const int links = blockOf({.kind = BlockShape::Kind::Links});
    const auto linear = [&](int input, int width, const char* stem, std::string_view role) {
        const Rows product = append({.kind = OperatorKind::Transform, .width = width, .input = input}, role, position,
                                    {stem, ".weight"});
        return append({.kind = OperatorKind::Bias, .input = product.op}, "bias", position, {"", ".bias"}).op;
    };
    const auto end = [&](Relation relation, std::string_view role) {
        return append({.kind = OperatorKind::Aggregate,
                       .input = nodes,
                       .aggregation = {.relation = relation},
                       .block = links},
                      role, position)
            .op;
    };
    const int width = at(nodes).width;
    const int first = linear(end(Relation::SourceOf, "source"), width, "link.source", "transform");
    const int second = linear(end(Relation::TargetOf, "target"), width, "link.target", "transform");
    const Rows both = append({.kind = OperatorKind::Add, .input = second, .other = first}, "add", position);
    return linear(append({.kind = OperatorKind::Relu, .input = both.op}, "relu", position).op, 1, "link.score",
                  "score");
}

} // namespace gnnscope
