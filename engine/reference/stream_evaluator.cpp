#include "engine/reference/stream_evaluator.h"

namespace gnnscope {

using Cell = RowTape::Cell;
using Kind = BlockShape::Kind;

StreamEvaluator::StreamEvaluator(const Problem& problem, const Rounding& rounding)
    : tape(problem.weights, rounding),
      m_problem(problem),
      m_events(problem.dataset->events),
      m_temporal(problem.model.temporal.value_or(Temporal())),
      m_met(problem.dataset->graph.nodeCount()),
      m_stores(m_temporal.stores.size()),
      m_writeCounts(m_temporal.stores.size())
{
    for (EventId event = 0; event < problem.stream->count(); ++event) {
        m_met[m_events.sources[event]].emplace_back(m_events.targets[event], event);
        m_met[m_events.targets[event]].emplace_back(m_events.sources[event], event);
    }
}

void StreamEvaluator::adopt(const std::vector<StoreState>& stores)
{
    std::vector<EventId> eventAtTime(m_problem.stream->count());
    for (EventId event = 0; event < m_problem.stream->count(); ++event) {
        eventAtTime[m_problem.stream->timeOf(event)] = event;
    }
    for (std::size_t store = 0; store < stores.size(); ++store) {
        const StoreState& state = stores[store];
        const std::size_t width = m_temporal.stores[store].width;
        for (std::int64_t row = 0; row < std::ssize(state.times); ++row) {
            const std::span numbers = std::span(state.rows).subspan(row * width, width);
            // Rows that were never written are left out, as in stored().
            if (state.times[row] != 0 || std::ranges::count(numbers, 0.0F) < std::ssize(numbers)) {
                m_stores[store][row] = {{numbers.begin(), numbers.end()}, eventAtTime.at(state.times[row])};
            }
        }
        for (NodeId node = 0; node < std::ssize(state.nextSlots); ++node) {
            if (state.nextSlots[node] != 0) {
                m_writeCounts[store][node] = state.nextSlots[node];
            }
        }
    }
}

Cell* StreamEvaluator::score(EventId event, bool negative)
{
    tape.clear();
    m_known.clear();
    const NodeId target = negative ? m_problem.stream->negativeFor(event, m_problem.seed) : m_events.targets[event];
    return valueOf(m_problem.model.output(), {{target, event}, {m_events.sources[event], event}});
}

std::vector<StreamEvaluator::Edge> StreamEvaluator::edgesOf(const BlockShape& block, At target, int stage) const
{
    std::vector<Edge> edges;
    if (block.kind == Kind::Slots) {
        edges.reserve(block.count);
        for (int slot = 0; slot < block.count; ++slot) {
            edges.push_back({target, {}, slot, (std::int64_t{target.first} * block.count) + slot});
        }
        return edges;
    }
    const std::vector<At>& met = m_met[target.first];
    int earlier = 0;
    while (earlier < std::ssize(met) && m_events.times[met[earlier].second] < m_events.times[target.second]) {
        ++earlier;
    }
    const int count = std::min(earlier, block.count);
    Random random = neighbourDraws(m_problem.seed, target.first, m_problem.stream->timeOf(target.second), stage);
    edges.reserve(count);
    for (int number = 0; number < count; ++number) {
        const At source =
            met[block.kind == Kind::Uniform && earlier > count ? random.below(earlier) : earlier - count + number];
        edges.push_back({target, source, number, source.second});
    }
    return edges;
}

Cell* StreamEvaluator::valueOf(int op, const Edge& edge)
{
    const Operator& own = m_problem.model.operators[op];
    const std::tuple key(op, edge.target, own.block == none ? 0 : edge.number);
    const auto known = m_known.find(key);
    return known != m_known.end() ? known->second : m_known[key] = compute(op, edge);
}

std::vector<Cell*> StreamEvaluator::overEdges(int op, At target)
{
    const Operator& own = m_problem.model.operators[op];
    std::vector<Cell*> rows;
    std::ranges::transform(edgesOf(m_temporal.blocks[own.block], target, own.stage), std::back_inserter(rows),
                           [&](const Edge& edge) { return valueOf(op, edge); });
    return rows;
}

StreamEvaluator::StoredRow StreamEvaluator::stored(int store, std::int64_t row) const
{
    const auto found = m_stores[store].find(row);
    return found != m_stores[store].end() ? found->second : StoredRow{Row(m_temporal.stores[store].width)};
}

EventId StreamEvaluator::timeOf(const Moment& moment, const Operator& op, const Edge& edge) const
{
    switch (moment.kind) {
    case Moment::Kind::Now:
        return edge.target.second;
    case Moment::Kind::Stored:
        return stored(moment.store, edge.target.first).time;
    case Moment::Kind::Edge:
        return m_temporal.blocks[op.block].samples() ? edge.source.second
                                                     : stored(m_temporal.blocks[op.block].store, edge.row).time;
    case Moment::Kind::Start:
        break;
    }
    return 0;
}

Cell* StreamEvaluator::aggregate(const Operator& op, const Edge& edge)
{
    if (op.is(Relation::Incoming)) {
        return tape.reduce(op.aggregation.reduction, overEdges(op.input, edge.target), op.width);
    }
    if (!op.is(Relation::Regrouped)) {
        return ofNode(op.input, op.is(Relation::SourceOf) ? edge.source : edge.target);
    }
    std::vector<Cell*> rows;
    std::ranges::transform(m_written.at(op.block)[edge.number].members, std::back_inserter(rows),
                           [&](std::size_t member) {
                               return valueOf(op.input, m_written.at(m_temporal.blocks[op.block].parent)[member].edge);
                           });
    return tape.reduce(op.aggregation.reduction, rows, op.width);
}

Cell* StreamEvaluator::compute(int op, const Edge& edge)
{
    const Operator& own = m_problem.model.operators[op];
    const Dataset& dataset = *m_problem.dataset;
    const auto span = [&] {
        return m_events.times[timeOf(own.span.later, own, edge)].since(
                   m_events.times[timeOf(own.span.earlier, own, edge)]) /
               m_problem.stream->unit();
    };
    const auto given = [this](std::span<const float> row) { return tape.constant({row.begin(), row.end()}); };
    if (own.kind == OperatorKind::Input) {
        return given(dataset.features.row(edge.target.first));
    }
    if (own.kind == OperatorKind::EdgeInput) {
        return own.aggregation.factor == EdgeFactor::Features
                   ? given(dataset.edgeFeatures.row(edge.row))
                   : tape.constant({m_problem.stream->weightOf(static_cast<EventId>(edge.row))});
    }
    if (own.kind == OperatorKind::Stored) {
        return tape.constant(stored(own.store, own.block == none ? edge.target.first : edge.row).numbers);
    }
    if (own.kind == OperatorKind::Elapsed) {
        return tape.constant({span()});
    }
    if (own.kind == OperatorKind::TimeEncoding) {
        return tape.encode(own, span());
    }
    if (own.kind == OperatorKind::Aggregate) {
        return aggregate(own, edge);
    }
    if (own.kind == OperatorKind::Softmax) {
        return tape.softmax(overEdges(own.input, edge.target), edge.number);
    }
    return tape.combine(own, valueOf(own.input, edge), own.other != none ? valueOf(own.other, edge) : nullptr);
}

std::vector<StreamEvaluator::Written> StreamEvaluator::rowsOf(const BlockShape& block, EventId first,
                                                              EventId count) const
{
    std::vector<Written> rows;
    const auto add = [&](At target, At source, std::vector<std::size_t> members) {
        rows.push_back({{target, source, static_cast<int>(rows.size()), target.second}, std::move(members)});
    };
    for (EventId event = first; block.kind == Kind::Events && event < first + count; ++event) {
        add({m_events.sources[event], event}, {m_events.targets[event], event}, {});
        add({m_events.targets[event], event}, {m_events.sources[event], event}, {});
    }
    if (block.parent == none) {
        return rows;
    }
    const std::vector<Written>& parents = m_written.at(block.parent);
    std::map<NodeId, std::vector<std::size_t>> byNode;
    for (std::size_t member = 0; member < parents.size(); ++member) {
        const Edge& edge = parents[member].edge;
        if (block.kind == Kind::Onward) {
            std::ranges::for_each(edgesOf({.count = block.count}, edge.target, 0),
                                  [&](const Edge& onward) { add(edge.target, onward.source, {member}); });
        } else if (block.kind == Kind::Latest) {
            byNode[edge.target.first] = {member};
        } else {
            byNode[edge.source.first].push_back(member);
        }
    }
    for (const auto& [node, members] : byNode) {
        add({node, parents[members.back()].edge.target.second}, {}, members);
    }
    return rows;
}

std::set<NodeId> StreamEvaluator::nodesRead(EventId first, EventId count) const
{
    std::set<At> pairs;
    for (EventId event = first; event < first + count; ++event) {
        pairs.insert({{m_events.sources[event], event},
                      {m_events.targets[event], event},
                      {m_problem.stream->negativeFor(event, m_problem.seed), event}});
    }
    for (int stage = m_temporal.lastStage; stage > 0; --stage) {
        std::set<int> blocks;
        for (const Operator& op : m_problem.model.operators) {
            if (op.stage == stage && op.block != none && m_temporal.blocks[op.block].samples()) {
                blocks.insert(op.block);
            }
        }
        for (const At& pair : std::set(pairs)) {
            for (const int block : blocks) {
                std::ranges::for_each(edgesOf(m_temporal.blocks[block], pair, stage),
                                      [&](const Edge& edge) { pairs.insert(edge.source); });
            }
        }
    }
    std::set<NodeId> nodes;
    std::ranges::transform(pairs, std::inserter(nodes, nodes.end()), &At::first);
    return nodes;
}

void StreamEvaluator::write(EventId first, EventId count)
{
    for (int block = 0; block < std::ssize(m_temporal.blocks); ++block) {
        m_written[block] = rowsOf(m_temporal.blocks[block], first, count);
    }
    tape.clear();
    m_known.clear();
    std::vector<std::tuple<int, NodeId, StoredRow>> pending;
    for (const StoreWrite& write : m_temporal.writes) {
        const Operator& op = m_problem.model.operators[write.rows];
        std::vector<Edge> receivers;
        if (op.block != none) {
            std::ranges::transform(m_written.at(op.block), std::back_inserter(receivers), &Written::edge);
        } else {
            std::ranges::transform(nodesRead(first, count), std::back_inserter(receivers),
                                   [](NodeId node) { return Edge{{node, 0}}; });
        }
        for (const Edge& edge : receivers) {
            pending.emplace_back(write.store, edge.target.first,
                                 StoredRow{valueOf(write.rows, edge)->value, timeOf(write.time, op, edge)});
        }
    }
    for (const auto& [store, node, row] : pending) {
        const int slots = m_temporal.stores[store].slots;
        m_stores[store][(std::int64_t{node} * slots) + (m_writeCounts[store][node]++ % slots)] = row;
    }
}

} // namespace gnnscope
