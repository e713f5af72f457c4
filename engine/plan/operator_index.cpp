#include "engine/plan/operator_index.h"

#include <ranges>
#include <set>

namespace gnnscope {
namespace {

OperatorGroup groupOf(OperatorKind kind)
{
    if (kind == OperatorKind::Aggregate || kind == OperatorKind::Softmax) {
        return OperatorGroup::Aggregate;
    }
    return kind == OperatorKind::Transform ? OperatorGroup::Transform : OperatorGroup::Other;
}

void describe(const Operator& op, OperatorRecord& record)
{
    constexpr std::array rowsOfDomain{RowSet::Nodes,       RowSet::Edges,         RowSet::LoopedEdges,
                                      RowSet::Graphs,      RowSet::Recipients,    RowSet::SourcePairs,
                                      RowSet::TargetPairs, RowSet::RelationEdges, RowSet::LoopedRelationEdges,
                                      RowSet::Edges};
    static_assert(rowsOfDomain.size() == domainCount);
    record.phase = PassPhase::Forward;
    record.kind = nameOf(op.kind);
    record.rows = rowsOfDomain.at(static_cast<std::size_t>(op.domain));
    record.width = op.width;
    record.layer = op.layer + 1;
    record.line = op.line;
}

/// Hoisting leaves nothing of some operators, such as a concatenation. Each counts as fused into what read it.
void attachDissolved(const std::set<int>& named, std::vector<OperatorRecord>& records)
{
    const auto isDissolved = [&](int index) {
        return index != none && !named.contains(index) && records[index].fusedInto.empty();
    };
    for (const OperatorRecord& reader : records | std::views::reverse) {
        for (const int input : reader.inputs) {
            if (isDissolved(input)) {
                records[input].fusedInto = reader.fusedInto.empty() ? reader.name : reader.fusedInto;
            }
        }
    }
    for (int index = 0; index < std::ssize(records); ++index) {
        const int forward = records[index].forward;
        if (forward != none && isDissolved(index) && !records[forward].fusedInto.empty()) {
            records[index].fusedInto = records[forward].fusedInto + " (backward)";
        }
    }
}

} // namespace

OperatorIndex::OperatorIndex(const Model& model, Task task, bool batches)
    : m_forward(model.operators.size(), none), m_backward(m_forward)
{
    const auto add = [this](std::string name, OperatorGroup group) {
        m_records.push_back({.name = std::move(name), .group = group});
        return static_cast<int>(m_records.size()) - 1;
    };
    if (batches || model.temporal) {
        for (const char* stage :
             batches ? std::array{"sample", "gather", "transfer"} : std::array{"sample", "look up", "write"}) {
            add(stage, OperatorGroup::Loading);
        }
    }
    for (int index = 1; index <= model.output(); ++index) {
        const Operator& op = model.operators[index];
        if (task == Task::Train || model.temporal || op.kind != OperatorKind::Dropout) {
            m_forward[index] = add(op.name, groupOf(op.kind));
            describe(op, m_records.back());
            for (int read : op.inputs()) {
                while (read > 0 && m_forward[read] == none) {
                    read = model.operators[read].input;
                }
                if (read != none) {
                    m_records.back().inputs.push_back(m_forward[read]);
                }
            }
        }
    }
    if (task == Task::Train) {
        m_loss = add("loss", OperatorGroup::Other);
        for (int index = model.output(); index > 0; --index) {
            m_backward[index] = add(model.operators[index].name + " (backward)", groupOf(model.operators[index].kind));
            m_records.back().phase = PassPhase::Backward;
            m_records.back().forward = m_forward[index];
        }
        add("update", OperatorGroup::Other);
    }
    if (model.temporal) {
        m_forward[0] = m_backward[0] = LookUp;
    }
}

std::vector<OperatorRecord> OperatorIndex::records(const Plan& plan) const
{
    std::vector<OperatorRecord> records = m_records;
    // Hoisting can spread one operator over several steps. It is fused only if none of them is named after it.
    std::set<int> named;
    int timed = none;
    for (const Step& step : plan.steps) {
        timed = step.fusedBefore ? timed : forward(step);
        named.insert({timed, step.needsBackward ? backward(step) : none});
        for (const int op : step.operators) {
            records[m_forward[op]].fusedInto = records[timed].name;
            if (step.needsBackward) {
                records[m_backward[op]].fusedInto = records[backward(step)].name;
            }
        }
    }
    named.erase(none);
    for (const int index : named) {
        records[index].fusedInto.clear();
    }
    if (plan.hoisted) {
        attachDissolved(named, records);
    }
    return records;
}

} // namespace gnnscope
