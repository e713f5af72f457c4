#include "engine/runtime/streams/stream_pass.h"

#include "engine/memory/device.h"

#include <numeric>

namespace gnnscope {

StreamPass::StreamPass(const StreamSetup& setup, const PassTools& tools, Mode mode, std::uint64_t seed)
    : m_setup(setup),
      m_model(setup.problem.model),
      m_plan(setup.plan),
      m_ops(setup.ops),
      m_tools(tools),
      m_mode(mode),
      m_chain(setup.problem, setup.plan, seed)
{
    tools.begin(OperatorIndex::Write);
    m_ops.beginBatch(tools, mode, {});
    for (const StoreShape& store : m_plan.temporal.stores) {
        m_stores.push_back(m_ops.zeros(std::int64_t{setup.problem.stream->nodeCount()} * store.slots, store.width));
    }
}

Buffer StreamPass::score(EventId first, EventId count, bool recording)
{
    m_values.assign(m_plan.stages.size(), {});
    m_ops.beginBatch(m_tools, m_mode, m_setup.parameters);
    m_ops.setRecording(recording);
    m_batch = &m_chain.next(first, count, [this](BlockChain::Phase phase) {
        m_tools.begin(phase == BlockChain::Phase::Sample ? OperatorIndex::SampleEvents : OperatorIndex::LookUp);
    });
    for (int stage = 0; stage < std::ssize(m_plan.stages); ++stage) {
        runStage(stage);
    }
    return m_values.back().at(m_model.output());
}

void StreamPass::write()
{
    m_ops.setRecording(false);
    for (std::size_t index = 0; index < m_batch->writes.size(); ++index) {
        m_tools.begin(OperatorIndex::Write);
        const StoreWrite& write = m_plan.temporal.writes[index];
        m_ops.write(m_values[m_model.operators[write.rows].stage].at(write.rows), m_batch->writes[index].from,
                    m_stores[write.store], m_batch->writes[index].to);
    }
}

std::vector<StoreState> StreamPass::stores()
{
    m_chain.applyWrites();
    std::vector<StoreState> states;
    states.reserve(m_stores.size());
    for (int store = 0; store < std::ssize(m_stores); ++store) {
        states.push_back({m_stores[store].toVector(), m_chain.storedTimes(store), m_chain.nextSlots(store)});
    }
    return states;
}

void StreamPass::markBackward(const Buffer& result, int operatorIndex) const
{
    if (m_tools.onOperator) {
        m_ops.beforeBackward(result, [this, operatorIndex] { m_tools.begin(operatorIndex); });
    }
}

void StreamPass::runStage(int stage)
{
    const StagePlan& plan = m_plan.stages[stage];
    Values& values = m_values[stage];
    for (const int op : plan.imports) {
        m_tools.begin(OperatorIndex::LookUp);
        const std::vector<NodeId>& rowOf = m_batch->stages[stage - 1].rowOf;
        const std::int64_t count = m_batch->stages[stage].computed();
        const Buffer& below = m_values[stage - 1].at(op);
        values[op] = rowOf.empty() ? m_ops.slice(below, 0, count) : m_ops.gather(below, std::span(rowOf).first(count));
        markBackward(values[op], OperatorIndex::LookUp);
    }
    for (const int number : plan.steps) {
        const Step& step = m_plan.plan.steps[number];
        m_tools.begin(step.equals == 0 ? OperatorIndex::LookUp : m_setup.index.forward(step));
        values[step.equals] = runStep(step, stage);
        if (step.needsBackward) {
            markBackward(values[step.equals], m_setup.index.backward(step));
        }
        std::ranges::for_each(m_plan.lastRead[number], [&](int op) { values.erase(op); });
    }
    if (m_plan.memoizes(stage)) {
        m_tools.begin(OperatorIndex::LookUp);
        std::ranges::for_each(plan.exports, [&](int op) { recall(stage, op); });
    }
}

void StreamPass::recall(int stage, int op)
{
    const StageRows& rows = m_batch->stages[stage];
    Buffer& result = m_values[stage].at(op);
    Buffer& table = m_memos[{stage, op}];
    if (const std::int64_t entries = m_chain.memoEntries(stage); !table.defined() || table.rows() < entries) {
        const Buffer larger = m_ops.zeros(std::min(2 * entries, m_plan.memoCapacity), result.columns());
        if (table.defined()) {
            std::vector<NodeId> all(table.rows());
            std::iota(all.begin(), all.end(), 0);
            m_ops.write(table, all, larger, all);
        }
        table = larger;
    }
    result = m_ops.followedBy(result, table, rows.recalledSlots);
    m_ops.write(result, rows.storedRows, table, rows.storedSlots);
}

EncoderBuffers StreamPass::encoderOf(const Operator& op)
{
    return {parameter(op.parameter), parameter(op.parameter + 1),
            m_plan.timeTable ? &m_timeTables[op.parameter] : nullptr};
}

FoldedBuffers::Part StreamPass::sourceOf(const Operator& op, int stage) const
{
    const StageRows& rows = m_batch->stages[stage];
    const BlockRows* block = op.block != none ? &rows.blocks.at(op.block) : nullptr;
    if (block == nullptr) {
        return {op.kind == OperatorKind::Stored ? m_stores[op.store] : m_setup.nodeFeatures, &rows.nodes};
    }
    if (op.kind == OperatorKind::EdgeInput) {
        return {op.aggregation.factor == EdgeFactor::Features ? m_setup.eventFeatures : m_setup.eventWeights,
                &block->events};
    }
    if (op.kind == OperatorKind::Stored) {
        return {m_stores[op.store], &block->events};
    }
    return {m_values[stageRead(op, m_plan.temporal)].at(op.input),
            op.is(Relation::SourceOf) ? &block->sources : &block->targets};
}

Buffer StreamPass::aggregate(const Operator& op, int stage)
{
    const std::map<int, BlockRows>& blocks = m_batch->stages[stage].blocks;
    if (op.is(Relation::Incoming)) {
        return m_ops.reduce(op.aggregation.reduction, m_values[stage].at(op.input),
                            blocks.at(m_model.operators[op.input].block));
    }
    const BlockRows& block = blocks.at(op.block);
    if (op.is(Relation::Regrouped)) {
        const Buffer members = m_ops.gather(m_values[stage].at(op.input), block.members);
        return m_plan.temporal.blocks[op.block].kind == BlockShape::Kind::Sources
                   ? m_ops.reduce(op.aggregation.reduction, members, block)
                   : members;
    }
    const auto [rows, index] = sourceOf(op, stage);
    // Where nothing was merged, the sources already lie in the edges' order.
    if (op.is(Relation::SourceOf) && stage <= m_plan.temporal.lastStage && m_batch->stages[stage - 1].rowOf.empty()) {
        return m_ops.slice(rows, index->empty() ? 0 : index->front(), std::ssize(*index));
    }
    return m_ops.gather(rows, *index);
}

Buffer StreamPass::attend(const Folding& folding, int stage)
{
    FoldedBuffers buffers{.query = m_values[stage].at(folding.query),
                          .keyWeight = parameter(folding.key.weight),
                          .keyBias = parameter(folding.key.bias),
                          .valueWeight = parameter(folding.value.weight),
                          .valueBias = parameter(folding.value.bias)};
    for (const int part : folding.parts) {
        const Operator& op = m_model.operators[part];
        if (!folding.inPlace.contains(part)) {
            buffers.parts.push_back({m_values[stage].at(part)});
        } else if (op.kind == OperatorKind::TimeEncoding) {
            buffers.parts.emplace_back();
            buffers.encoder = encoderOf(op);
        } else {
            buffers.parts.push_back(sourceOf(op, stage));
        }
    }
    return m_ops.attend(folding, buffers, m_batch->stages[stage].blocks.at(folding.block));
}

Buffer StreamPass::runStep(const Step& step, int stage)
{
    const Operator& op = m_model.operators[step.operators.front()];
    const auto value = [&](int number) { return number == none ? Buffer() : m_values[stage].at(number); };
    const auto block = [&]() -> const BlockRows& { return m_batch->stages[stage].blocks.at(op.block); };
    const auto spans = [&] { return op.span.ofEdges() ? block().ages : m_chain.spansOf(op.span, stage); };
    switch (step.kind) {
    case OperatorKind::Input:
    case OperatorKind::EdgeInput:
    case OperatorKind::Stored: {
        const auto [rows, index] = sourceOf(op, stage);
        return m_ops.gather(rows, *index);
    }
    case OperatorKind::Elapsed:
        return m_ops.column(spans());
    case OperatorKind::TimeEncoding:
        return m_ops.encode(spans(), encoderOf(op));
    case OperatorKind::Aggregate:
        return m_plan.foldings.contains(step.equals) ? attend(m_plan.foldings.at(step.equals), stage)
                                                     : aggregate(op, stage);
    case OperatorKind::Softmax:
        return m_ops.softmax(value(step.input), block());
    case OperatorKind::Transform:
    case OperatorKind::Bias:
    case OperatorKind::Add:
    case OperatorKind::Multiply:
    case OperatorKind::Relu:
    case OperatorKind::MaxK:
    case OperatorKind::Map:
    case OperatorKind::Dropout:
    case OperatorKind::Concatenate:
    case OperatorKind::HeadScore:
    case OperatorKind::HeadSum:
    case OperatorKind::HeadMean:
    case OperatorKind::LayerNorm:
    case OperatorKind::BatchNorm:
        break;
    }
    if (step.kind == OperatorKind::Dropout && m_mode != Mode::Learn) {
        return value(step.input);
    }
    return m_ops.rowStep(step, {.input = value(step.input),
                                .other = value(step.other),
                                .weight = parameter(step.weight),
                                .bias = parameter(step.bias),
                                .addend = value(step.addend)});
}

} // namespace gnnscope
