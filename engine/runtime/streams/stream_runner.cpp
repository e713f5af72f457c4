#include "engine/runtime/streams/stream_runner.h"

#include "engine/plan/operator_index.h"

#include <numeric>

namespace gnnscope {

StreamRunner::StreamRunner(Device& device, const Problem& problem, const StreamPlan& plan)
    : m_problem(problem), m_plan(plan)
{
    const Stream& stream = *problem.stream;
    const FloatTable& features = problem.dataset->edgeFeatures;
    m_eventFeatures = device.copyIn(features.values, stream.count(), features.width);
    std::vector<float> weights(stream.count());
    for (EventId event = 0; event < stream.count(); ++event) {
        weights[event] = stream.weightOf(event);
    }
    m_eventWeights = device.copyIn(weights, stream.count(), 1);
}

void StreamRunner::start(const PassTools& tools, std::uint64_t seed)
{
    // A pass that was cancelled has left its state.
    finish();
    m_chain = std::make_unique<BlockChain>(m_problem, m_plan, seed);
    tools.begin(OperatorIndex::Write);
    beginPass(tools, Mode::Predict);
    for (const StoreShape& store : m_plan.temporal.stores) {
        m_stores.push_back(zeros(std::int64_t{m_problem.stream->nodeCount()} * store.slots, store.width));
    }
}

void StreamRunner::nextBatch(const PassTools& tools, EventId first, EventId count,
                             std::optional<std::uint64_t> rivalSeed)
{
    m_batch = &m_chain->next(
        first, count,
        [&tools](BlockChain::Phase phase) {
            tools.begin(phase == BlockChain::Phase::Sample ? OperatorIndex::SampleEvents : OperatorIndex::LookUp);
        },
        rivalSeed);
}

void StreamRunner::writeStores(const PassTools& tools, const Buffers& written)
{
    for (std::size_t index = 0; index < m_batch->writes.size(); ++index) {
        tools.begin(OperatorIndex::Write);
        const RowWrites& rows = m_batch->writes[index];
        write(written[index], rows.from, m_stores[m_plan.temporal.writes[index].store], rows.to);
    }
}

std::vector<StoreState> StreamRunner::stores()
{
    m_chain->applyWrites();
    std::vector<StoreState> states;
    states.reserve(m_stores.size());
    for (int store = 0; store < std::ssize(m_stores); ++store) {
        states.push_back({m_stores[store].toVector(), m_chain->storedTimes(store), m_chain->nextSlots(store)});
    }
    return states;
}

void StreamRunner::finish()
{
    beginPass({}, Mode::Predict);
    m_chain.reset();
    m_stores.clear();
    m_memos.clear();
    m_timeTables.clear();
}

Buffer StreamRunner::run(const Step& step, const StepInputs& inputs)
{
    const Operator& op = m_problem.model.operators[step.operators.front()];
    if (step.lookUp) {
        return step.lookUp == LookUp::Carry ? carry(step.stage, inputs.input) : recall(step, inputs.input);
    }
    if (op.kind == OperatorKind::Elapsed) {
        return column(spansOf(op));
    }
    if (op.kind == OperatorKind::TimeEncoding) {
        return encode(spansOf(op), {inputs.weight, inputs.moreParameters.front(), timeTableOf(step.weight)});
    }
    // The features, the events' data and the stores.
    if (op.input == none) {
        const auto [rows, index] = sourceOf(op, inputs.input);
        return gather(rows, *index);
    }
    if (op.kind == OperatorKind::Aggregate) {
        return step.folding ? fold(step, *step.folding, inputs) : aggregate(step, op, inputs.input);
    }
    return op.kind == OperatorKind::Softmax ? softmax(step, inputs.input, blockOf(op)) : rowStep(step, inputs);
}

IndexedRows StreamRunner::sourceOf(const Operator& op, const Buffer& input) const
{
    const Buffer& table = op.kind == OperatorKind::Stored ? m_stores[op.store] : input;
    if (op.block == none) {
        return {table, &m_batch->stages[op.stage].nodes};
    }
    const BlockRows& block = blockOf(op);
    if (op.kind == OperatorKind::EdgeInput) {
        return {op.aggregation.factor == EdgeFactor::Features ? m_eventFeatures : m_eventWeights, &block.events};
    }
    if (op.kind == OperatorKind::Stored) {
        return {table, &block.events};
    }
    return {table, op.is(Relation::SourceOf) ? &block.sources : &block.targets};
}

std::vector<double> StreamRunner::spansOf(const Operator& op) const
{
    return op.span.ofEdges() ? blockOf(op).ages : m_chain->spansOf(op.span, op.stage);
}

Buffer StreamRunner::carry(int stage, const Buffer& below)
{
    const std::vector<NodeId>& rowOf = m_batch->stages[stage - 1].rowOf;
    const std::int64_t count = m_batch->stages[stage].computed();
    return rowOf.empty() ? slice(below, 0, count) : gather(below, std::span(rowOf).first(count));
}

Buffer StreamRunner::recall(const Step& step, const Buffer& computed)
{
    const StageRows& rows = m_batch->stages[step.stage];
    Buffer& table = m_memos[&step];
    if (const std::int64_t entries = m_chain->memoEntries(step.stage); !table.defined() || table.rows() < entries) {
        const Buffer larger = zeros(std::min(2 * entries, m_plan.memoCapacity), step.width);
        if (table.defined()) {
            std::vector<NodeId> all(table.rows());
            std::iota(all.begin(), all.end(), 0);
            write(table, all, larger, all);
        }
        table = larger;
    }
    Buffer result = followedBy(computed, table, rows.recalledSlots);
    write(result, rows.storedRows, table, rows.storedSlots);
    return result;
}

Buffer StreamRunner::aggregate(const Step& step, const Operator& op, const Buffer& input)
{
    if (op.is(Relation::Incoming)) {
        return reduce(step, input, blockOf(m_problem.model.operators[op.input]));
    }
    // Such rows only go to the stores, so these two operations need no way back.
    if (op.is(Relation::Regrouped)) {
        const Buffer members = gather(input, blockOf(op).members);
        const bool reduces = m_plan.temporal.blocks[op.block].kind == BlockShape::Kind::Sources;
        return reduces ? reduce(step, members, blockOf(op)) : members;
    }
    const std::vector<NodeId>& index = *sourceOf(op, input).index;
    // Where nothing was merged, the sources already lie in the edges' order.
    if (op.is(Relation::SourceOf) && op.stage <= m_plan.temporal.lastStage &&
        m_batch->stages[op.stage - 1].rowOf.empty()) {
        return slice(input, index.empty() ? 0 : index.front(), std::ssize(index));
    }
    return gather(input, index);
}

Buffer StreamRunner::fold(const Step& step, const Folding& folding, const StepInputs& inputs)
{
    std::vector<IndexedRows> parts;
    EncoderBuffers encoder;
    for (std::size_t part = 0; part < folding.parts.size(); ++part) {
        const Operator& op = m_problem.model.operators[folding.parts[part]];
        if (!folding.inPlace.contains(folding.parts[part])) {
            parts.push_back({inputs.parts[part]});
        } else if (op.kind == OperatorKind::TimeEncoding) {
            parts.emplace_back();
            encoder = {inputs.moreParameters[Folding::Frequencies], inputs.moreParameters[Folding::Phases],
                       timeTableOf(op.parameter)};
        } else {
            parts.push_back(sourceOf(op, inputs.parts[part]));
        }
    }
    return attend(step, inputs, std::move(parts), encoder, m_batch->stages[step.stage].blocks.at(folding.block));
}

} // namespace gnnscope
