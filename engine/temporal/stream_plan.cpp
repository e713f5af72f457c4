#include "engine/temporal/stream_plan.h"

#include "engine/temporal/folding.h"

#include <algorithm>
#include <ranges>

namespace gnnscope {
namespace {

class StreamPlanner {
public:
    StreamPlanner(const Problem& problem, const Variant& variant)
        : m_model(problem.model),
          m_tuning(variant.tuning()),
          m_ownKernels(variant.backend().implementation == Implementation::OwnKernels),
          m_consumers(consumersOf(m_model)),
          m_learned(dependsOnParameters(m_model)),
          m_scored(m_model.operators.size()),
          m_result{.temporal = m_model.temporal.value_or(Temporal()), .plan = {.task = problem.task}}
    {
        m_result.stages.resize(m_result.temporal.lastStage + 2);
        m_scored.back() = true;
        for (int index = m_model.output(); index >= 0; --index) {
            for (const int read : m_model.operators[index].inputs()) {
                if (read != none && m_scored[index]) {
                    m_scored[read] = true;
                }
            }
        }
        for (int index = 0; index <= m_model.output() && m_tuning.stream.foldProjections; ++index) {
            if (const std::optional<FoldingMatch> match =
                    matchFolding(m_model, m_consumers, index, m_tuning.stream.fuseEncoding)) {
                m_matches.emplace(index, *match);
                m_inner.insert(match->inner.begin(), match->inner.end());
            }
        }
        for (int index = m_consumers.front().empty() ? 1 : 0; index <= m_model.output(); ++index) {
            connect(index);
            if (!m_inner.contains(index) && !fuse(index)) {
                place(index);
            }
        }
        noteLastReads();
    }

    StreamPlan result() const { return m_result; }

private:
    /// Notes the operator's block, and carries what it reads up from the stages where that was computed.
    void connect(int index)
    {
        const Operator& op = m_model.operators[index];
        if (std::vector<int>& blocks = m_result.stages[op.stage].blocks;
            op.block != none && std::ranges::count(blocks, op.block) == 0) {
            blocks.push_back(op.block);
        }
        const int needed = stageRead(op, m_result.temporal);
        for (const int read : op.inputs()) {
            if (read == none) {
                continue;
            }
            for (int stage = m_model.operators[read].stage; stage < op.stage; ++stage) {
                m_result.stages[stage].exports.insert(read);
                if (stage < needed) {
                    m_result.stages[stage + 1].imports.insert(read);
                }
            }
        }
    }

    void noteLastReads()
    {
        m_result.lastRead.resize(m_result.plan.steps.size());
        for (const StagePlan& stage : m_result.stages) {
            std::set<int> needed = stage.exports;
            std::ranges::transform(m_result.temporal.writes, std::inserter(needed, needed.end()), &StoreWrite::rows);
            for (const int number : stage.steps | std::views::reverse) {
                for (const int op : m_result.plan.steps[number].operators) {
                    std::ranges::copy_if(m_model.operators[op].inputs(), std::back_inserter(m_result.lastRead[number]),
                                         [&](int read) { return needed.insert(read).second; });
                }
            }
        }
    }

    bool hasGradient(int op) const { return op != none && m_learned[op]; }

    void place(int index)
    {
        const Operator& op = m_model.operators[index];
        Step step{.kind = op.kind,
                  .operators = {index},
                  .equals = index,
                  .domain = op.domain,
                  .input = op.input,
                  .inputWidth = op.input == none ? 0 : m_model.operators[op.input].width,
                  .width = op.width,
                  .aggregation = op.aggregation,
                  .mapping = op.mapping,
                  .dropRate = op.dropRate,
                  .inputNeedsGradient = hasGradient(op.input),
                  .otherNeedsGradient = hasGradient(op.other)};
        if (fitsEpilogue(op)) {
            addToEpilogue(step, op, op.other);
        } else {
            step.other = op.other;
            step.weight = op.parameter;
        }
        if (const auto match = m_matches.find(index); match != m_matches.end()) {
            std::ranges::copy(match->second.inner, std::back_inserter(step.operators));
            m_result.foldings[index] = match->second.folding;
        }
        step.needsBackward = m_result.plan.task == Task::Train && m_learned[index] && m_scored[index];
        m_result.stages[op.stage].steps.push_back(static_cast<int>(m_result.plan.steps.size()));
        m_result.plan.steps.push_back(step);
    }

    bool fitsEpilogue(const Operator& op) const
    {
        return op.kind == OperatorKind::Bias || op.kind == OperatorKind::Relu ||
               (op.kind == OperatorKind::Add && m_model.operators[op.other].width == op.width);
    }

    static void addToEpilogue(Step& step, const Operator& op, int addend)
    {
        step.bias = op.kind == OperatorKind::Bias ? op.parameter : step.bias;
        step.addend = op.kind == OperatorKind::Add ? addend : step.addend;
        step.relu = op.kind == OperatorKind::Relu;
    }

    bool fuse(int index)
    {
        const Operator& op = m_model.operators[index];
        if (!fitsEpilogue(op) || m_result.plan.steps.empty()) {
            return false;
        }
        Step& last = m_result.plan.steps.back();
        const bool learns = last.kind == OperatorKind::Transform || last.kind == OperatorKind::LayerNorm;
        // A PyTorch user gets a bias with torch.nn.Linear and LayerNorm.
        const bool allowed = m_tuning.fuse || (!m_ownKernels && op.kind == OperatorKind::Bias);
        const bool vacant = !last.relu && (op.kind == OperatorKind::Relu ||
                                           (op.kind == OperatorKind::Add ? last.addend : last.bias) == none);
        if (!learns || !allowed || !vacant || m_consumers[last.equals] != std::vector{index} ||
            m_model.operators[last.equals].stage != op.stage) {
            return false;
        }
        addToEpilogue(last, op, op.input == last.equals ? op.other : op.input);
        last.operators.push_back(index);
        last.equals = index;
        return true;
    }

    const Model& m_model;
    Tuning m_tuning;
    bool m_ownKernels;
    std::vector<std::vector<int>> m_consumers;
    std::vector<bool> m_learned;
    std::vector<bool> m_scored; ///< whether the output depends on it
    std::map<int, FoldingMatch> m_matches;
    std::set<int> m_inner;
    StreamPlan m_result;
};

std::string whyNotMemoize(const Problem& problem)
{
    const Temporal temporal = problem.model.temporal.value_or(Temporal());
    if (problem.task == Task::Train) {
        return "Training changes the weights with every batch, so an earlier result no longer holds.";
    }
    if (!temporal.stores.empty()) {
        return "Node memory changes with every batch, so an earlier result no longer holds.";
    }
    if (std::ranges::count(temporal.blocks, BlockShape::Kind::Uniform, &BlockShape::kind) > 0) {
        return "Neighbours that are drawn at random are not meant to be the same the next time.";
    }
    return temporal.lastStage < 2 ? "With one layer, no later batch asks for a result again." : "";
}

} // namespace

std::map<std::string, std::string> whyNotOnStream(const Problem& problem)
{
    const std::vector<Operator>& operators = problem.model.operators;
    std::map<std::string, std::string> reasons{{"memoize", whyNotMemoize(problem)}};
    if (problem.task == Task::Train) {
        reasons["time-table"] = "Training changes the time encoding with every batch.";
        if (std::ranges::count(operators, OperatorKind::Dropout, &Operator::kind) > 0) {
            reasons["dedup"] = "With dropout, the repeats of a pair would share one mask.";
        }
    }
    const std::vector<std::vector<int>> consumers = consumersOf(problem.model);
    bool folds = false;
    for (int index = 0; index <= problem.model.output(); ++index) {
        folds = folds || matchFolding(problem.model, consumers, index, false);
    }
    if (!folds) {
        reasons["fold-projections"] = reasons["fuse-encoding"] =
            "The model has no attention whose keys and values are projections of one row.";
    }
    std::erase_if(reasons, [](const auto& reason) { return reason.second.empty(); });
    return reasons;
}

StreamPlan makeStreamPlan(const Problem& problem, const Variant& variant)
{
    StreamPlan plan = StreamPlanner(problem, variant).result();
    const StreamTuning wanted = variant.tuning().stream;
    const std::map<std::string, std::string> whyNot = whyNotOnStream(problem);
    plan.dedup = wanted.dedup && !whyNot.contains("dedup");
    plan.memoCapacity = whyNot.contains("memoize") ? 0 : wanted.memoCapacity;
    plan.timeTable = wanted.timeTable && !whyNot.contains("time-table");
    plan.stages.front().nodesAlone = std::ranges::none_of(
        problem.model.operators, [](const Operator& op) { return op.stage == 0 && op.span.readsNow(); });
    return plan;
}

} // namespace gnnscope
