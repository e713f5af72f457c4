#include "engine/language/stages.h"

#include <algorithm>

namespace gnnscope {
namespace {

struct Needs {
    int hops = 0;      ///< the aggregations over a node's edges that lie behind it
    bool time = false; ///< whether it differs between the times of one node
};

std::vector<Needs> needsOf(const Model& model)
{
    std::vector<Needs> all;
    all.reserve(model.operators.size());
    for (const Operator& op : model.operators) {
        Needs own{.time = op.span.readsNow() || op.block != none};
        for (const int read : op.inputs()) {
            if (read != none) {
                own = {std::max(own.hops, all[read].hops), own.time || all[read].time};
            }
        }
        own.hops += op.is(Relation::Incoming) ? 1 : 0;
        all.push_back(own);
    }
    return all;
}

} // namespace

void assignStages(Model& model, Temporal& temporal, const Position& position)
{
    const std::vector<Needs> needs = needsOf(model);
    temporal.lastStage = std::ranges::max(needs, {}, &Needs::hops).hops;
    for (Operator& op : model.operators) {
        const bool ofBatch = op.block != none && !temporal.blocks[op.block].belongsToNodes();
        op.stage = temporal.lastStage + (ofBatch ? 1 : 0);
    }
    for (const StoreWrite& write : temporal.writes) {
        if (Operator& rows = model.operators[write.rows]; rows.domain == Domain::Nodes) {
            if (needs[write.rows].time) {
                position.fail("a node has many rows of a value that depends on the time, so it cannot be written as it "
                              "is. Choose one inside 'with events', as in write(place, coalesce(target(rows)))");
            }
            rows.stage = 0;
        }
    }
    std::vector<bool> placed(model.operators.size());
    for (int index = model.output(); index >= 0; --index) {
        Operator& op = model.operators[index];
        op.stage = op.is(Relation::Incoming) ? needs[index].hops : op.stage;
        for (const int read : op.inputs()) {
            if (read == none) {
                continue;
            }
            Operator& input = model.operators[read];
            if (input.block != none && placed[read] && input.stage != op.stage) {
                position.fail(std::format("{} serves two layers, but each layer samples edges of its own", input.name));
            }
            input.stage = std::min(input.stage, stageRead(op, temporal));
            placed[read] = true;
        }
    }
}

} // namespace gnnscope
