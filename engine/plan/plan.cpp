#include "engine/plan/plan.h"

#include "engine/plan/attention_pattern.h"
#include "engine/plan/folding.h"
#include "engine/plan/fused_layers.h"
#include "engine/plan/hoist.h"
#include "engine/plan/mixed_precision.h"
#include "engine/plan/regions.h"
#include "engine/plan/weight_maps.h"
#include "support/errors.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

class Planner {
public:
    Planner(const Model& model, Task task, const Variant& variant, const DataFacts& facts)
        : m_model(model),
          m_temporal(model.temporal.value_or(Temporal())),
          m_facts(facts),
          m_sparse(!model.temporal && facts.featureDensity && *facts.featureDensity <= variant.tuning().sparseUpTo),
          m_tuning(variant.tuning()),
          m_ownKernels(variant.backend().implementation == Implementation::OwnKernels),
          m_onGpu(variant.backend().onGpu),
          m_consumers(consumersOf(model)),
          m_valueOf(model.operators.size(), none),
          m_insidePattern(model.operators.size()),
          m_plan{.task = task}
    {
        matchPatterns();
        arrangeWeights();
        // The features themselves get no gradient, but a step that hands them on can.
        m_valueOf[0] = facts.featuresNeedGradient ? append(stepFor(0, 0)) : 0;
        if (model.temporal) {
            placeStages();
        } else {
            placeOperators();
        }
        keepBackwardOfOutput();
    }

    Plan plan() const { return m_plan; }

private:
    bool hasGradient(int value) const { return value > 0 && m_plan.steps[value - 1].needsBackward; }
    int keptIn(int value) const { return value > 0 ? m_plan.steps[value - 1].keep : 0; }
    int valueOf(int op) const { return op == none ? none : m_valueOf[op]; }

    int inputOf(const Operator& op) const
    {
        return m_model.temporal && stageRead(op, m_temporal) < op.stage ? m_valueBelow[op.input] : valueOf(op.input);
    }

    /// The kernel stores given scores, and in training all shares, so fused edge operators serve better where those are
    /// wide.
    bool suitsKernel(const Attention& attention) const
    {
        const int mostHeads = attention.score == Attention::Score::Given ? 8 : 16;
        return !m_tuning.fuseEdges || attention.heads <= mostHeads;
    }

    void matchPatterns()
    {
        const auto takeIn = [this](int inner) { m_insidePattern[inner] = true; };
        for (int index = 1; index <= m_model.output(); ++index) {
            if (m_model.temporal && m_tuning.stream.foldProjections) {
                if (const auto match = matchFolding(m_model, m_consumers, index, m_tuning.stream.fuseEncoding)) {
                    m_foldings.emplace(index, *match);
                    std::ranges::for_each(match->inner, takeIn);
                }
            } else if (!m_model.temporal && m_tuning.fuseAttention) {
                if (const auto match = matchAttention(m_model, m_consumers, index);
                    match && suitsKernel(match->attention)) {
                    m_attentions.emplace(index, *match);
                    std::ranges::for_each(match->inner, takeIn);
                }
            }
        }
    }

    void arrangeWeights()
    {
        for (const Operator& op : m_model.operators) {
            const bool sums = op.per == WeightsPer::SummedRelations;
            if (!sums && (op.heads == 1 || !m_ownKernels)) {
                m_weightsOf.push_back(op.parameter);
                continue;
            }
            m_weightsOf.push_back(static_cast<int>(m_model.parameters.size() + m_plan.derived.size()));
            m_plan.derived.push_back(sums ? summedByTargetType(m_model, op) : blockDiagonal(m_model, op));
        }
    }

    int weightsOf(const Operator& op) const { return m_weightsOf[&op - m_model.operators.data()]; }

    /// Once they are arranged.
    static WeightsPer sharingOf(const Operator& op)
    {
        return op.per == WeightsPer::SummedRelations ? WeightsPer::NodeType : op.per;
    }

    /// Those of the present stage. A static model has only one.
    void placeOperators()
    {
        for (int index = 1; index <= m_model.output(); ++index) {
            if (m_model.operators[index].stage == m_stage && m_valueOf[index] == none && !m_insidePattern[index]) {
                place(index);
            }
        }
    }

    void placeStages()
    {
        if (!m_consumers.front().empty()) {
            m_valueOf[0] = append(stepFor(0, 0));
        }
        m_plan.written.resize(m_temporal.writes.size());
        for (; m_stage <= m_temporal.lastStage + 1; ++m_stage) {
            m_valueBelow = m_valueOf;
            placeLookUps(LookUp::Carry);
            placeOperators();
            if (m_facts.memoizes && m_stage > 0 && m_stage < m_temporal.lastStage) {
                placeLookUps(LookUp::Recall);
            }
            for (std::size_t write = 0; write < m_plan.written.size(); ++write) {
                if (const int rows = m_temporal.writes[write].rows; m_model.operators[rows].stage == m_stage) {
                    m_plan.written[write] = m_valueOf[rows];
                }
            }
        }
    }

    /// A value is carried into each stage up to the last that reads it, and recalled wherever a later stage reads it.
    void placeLookUps(LookUp lookUp)
    {
        for (int index = 0; index <= m_model.output(); ++index) {
            const Operator& op = m_model.operators[index];
            const auto needsIt = [&](int consumer) {
                if (consumer == none) {
                    return false;
                }
                const Operator& reader = m_model.operators[consumer];
                return lookUp == LookUp::Carry ? op.stage < m_stage && m_stage <= stageRead(reader, m_temporal)
                                               : op.stage <= m_stage && m_stage < reader.stage;
            };
            if (std::ranges::any_of(m_consumers[index], needsIt)) {
                m_valueOf[index] = append({.kind = OperatorKind::Input,
                                           .operators = {0},
                                           .equals = index,
                                           .input = m_valueOf[index],
                                           .inputWidth = op.width,
                                           .width = op.width,
                                           .stage = m_stage,
                                           .lookUp = lookUp});
            }
        }
    }

    /// What a stream only writes to its stores gets no gradient.
    void keepBackwardOfOutput()
    {
        std::vector<bool> reachesOutput(m_plan.steps.size() + 1);
        reachesOutput.back() = true;
        for (std::size_t value = m_plan.steps.size(); value > 0; --value) {
            Step& step = m_plan.steps[value - 1];
            step.needsBackward = step.needsBackward && reachesOutput[value];
            for (const int read : step.reads()) {
                // A scalar takes only the number of rows from its input.
                const bool passesOn = step.kind != OperatorKind::Scalar;
                reachesOutput[read] = reachesOutput[read] || (reachesOutput[value] && passesOn);
            }
        }
    }

    void place(int index)
    {
        const Operator& op = m_model.operators[index];
        if (op.kind == OperatorKind::Dropout && m_plan.task == Task::Infer && !m_model.temporal) {
            m_valueOf[index] = m_valueOf[op.input];
        } else if (m_attentions.contains(index)) {
            m_valueOf[index] = append(attentionStep(index, m_attentions.at(index)));
        } else if (m_foldings.contains(index)) {
            m_valueOf[index] = append(foldedStep(index, m_foldings.at(index)));
        } else if (const std::vector<int> chain = chainToTransformFirst(index); !chain.empty()) {
            placeTransformFirst(chain);
        } else if (!fuseIntoLastStep(index)) {
            m_valueOf[index] = append(stepFor(index, inputOf(op)));
        }
    }

    Step foldedStep(int index, const FoldingMatch& match) const
    {
        Step step = stepFor(index, m_valueOf[match.query]);
        std::ranges::copy(match.inner, std::back_inserter(step.operators));
        step.inputWidth = m_model.operators[match.query].width;
        step.moreParameters = match.parameters;
        step.folding = match.folding;
        for (const int part : match.folding.parts) {
            const int value = match.folding.inPlace.contains(part) ? inputOf(m_model.operators[part]) : m_valueOf[part];
            step.parts.push_back({value, hasGradient(value)});
        }
        return step;
    }

    Step attentionStep(int index, const AttentionMatch& match) const
    {
        Step step = stepFor(index, m_valueOf[match.input]);
        std::ranges::copy_if(match.inner, std::back_inserter(step.operators), [&](int inner) {
            return m_plan.task == Task::Train || m_model.operators[inner].kind != OperatorKind::Dropout;
        });
        step.aggregation.relation = Relation::Neighbours;
        step.inputDomain = step.aggregation.sources();
        step.readsInPlace = false;
        step.attention = match.attention;
        step.other = valueOf(match.other);
        step.third = valueOf(match.third);
        step.weight = match.weight;
        step.dropRate = match.dropRate;
        return step;
    }

    /// Sums or means over neighbours, each read only by the next, and then a transform that narrows the rows enough.
    std::vector<int> chainToTransformFirst(int index) const
    {
        const Operator& first = m_model.operators[index];
        std::vector<int> chain{index};
        for (const Operator* op = &first;
             op->is(Relation::Neighbours) && op->aggregation.ends == Ends::Nodes &&
             !isExtreme(op->aggregation.reduction) && m_consumers[chain.back()].size() == 1;
             op = &m_model.operators[chain.back()]) {
            chain.push_back(m_consumers[chain.back()].front());
        }
        const Operator& last = m_model.operators[chain.back()];
        if (!m_tuning.transformFirst || chain.size() == 1 || last.kind != OperatorKind::Transform ||
            last.per != WeightsPer::Model) {
            return {};
        }
        // In a batch the transform would have many times the rows, and after MaxK the sum reads few numbers already.
        const int kept = keptIn(m_valueOf[first.input]);
        if (m_facts.fewerTargets || (kept > 0 && kept < last.width)) {
            return {};
        }
        if (m_sparse && m_valueOf[first.input] == 0 && last.width < first.width) {
            return chain;
        }
        // Aggregating the features themselves has no backward pass, but aggregating their transform has.
        const int passesAfter = m_plan.task == Task::Train && !hasGradient(m_valueOf[first.input]) ? 2 : 1;
        return last.width * passesAfter < first.width ? chain : std::vector<int>();
    }

    void placeTransformFirst(const std::vector<int>& chain)
    {
        Step narrowing = stepFor(chain.back(), m_valueOf[m_model.operators[chain.front()].input]);
        narrowing.equals = none;
        int value = append(narrowing);
        for (const int index : std::span(chain).first(chain.size() - 1)) {
            Step aggregation = stepFor(index, value);
            aggregation.inputWidth = aggregation.width = narrowing.width;
            aggregation.equals = none;
            value = m_valueOf[index] = append(aggregation);
        }
        m_plan.steps.back().equals = chain.back();
        m_valueOf[chain.back()] = value;
    }

    Step stepFor(int index, int input) const
    {
        const Operator& op = m_model.operators[index];
        Step step{.kind = op.kind,
                  .operators = {index},
                  .equals = index,
                  .domain = op.domain,
                  .inputDomain = op.input == none ? op.domain : m_model.operators[op.input].domain,
                  .input = input,
                  .inputWidth = op.input == none ? 0 : m_model.operators[op.input].width,
                  .width = op.width,
                  .aggregation = op.aggregation,
                  .mapping = op.mapping,
                  .dropRate = op.dropRate,
                  .firstColumn = op.firstColumn,
                  .tableRows = op.tableRows,
                  .weightIsFixed = op.fixed,
                  .per = sharingOf(op),
                  .heads = m_ownKernels ? 1 : op.heads,
                  .keep = op.kind == OperatorKind::Dropout ? keptIn(input) : op.keep,
                  .sparseInput =
                      m_sparse && input == 0 && op.kind == OperatorKind::Transform && op.per == WeightsPer::Model,
                  .stage = op.stage};
        // A kept number's column is one byte.
        constexpr int widestKept = 256;
        step.inputKeep = step.sumsNeighbours() && step.width <= widestKept ? keptIn(input) : 0;
        step.readsInPlace = m_facts.fewerTargets && !m_facts.sharded && m_tuning.fuseGather && !m_tuning.featureCache &&
                            m_tuning.walk == Walk() && input == 0 && step.sumsSources();
        if (fitsEpilogue(op)) {
            addToEpilogue(step, op, op.other);
        } else {
            step.other = valueOf(op.other);
            step.weight = weightsOf(op);
        }
        if (op.kind == OperatorKind::BatchNorm) {
            step.moreParameters = {op.parameter + 1, op.parameter + 2};
        } else if (op.kind == OperatorKind::TimeEncoding) {
            step.moreParameters = {op.parameter + 1};
        }
        return step;
    }

    bool fitsEpilogue(const Operator& op) const
    {
        return op.kind == OperatorKind::Bias || op.kind == OperatorKind::Relu ||
               (op.kind == OperatorKind::Add && m_model.operators[op.other].width == op.width);
    }

    void addToEpilogue(Step& step, const Operator& op, int addendOperator) const
    {
        if (op.kind == OperatorKind::Bias) {
            step.bias = weightsOf(op);
        } else if (op.kind == OperatorKind::Add) {
            step.addend = m_valueOf[addendOperator];
        } else {
            step.relu = true;
        }
    }

    int append(const Step& step)
    {
        m_plan.steps.push_back(step);
        noteGradients(m_plan.steps.back());
        return static_cast<int>(m_plan.steps.size());
    }

    void noteGradients(Step& step) const
    {
        if (step.kind == OperatorKind::Scalar) {
            step.needsBackward = m_plan.task == Task::Train && !step.weightIsFixed;
            return;
        }
        const bool givesEdgeFeatures =
            step.kind == OperatorKind::EdgeInput && step.aggregation.factor == EdgeFactor::Features;
        if ((step.kind == OperatorKind::Input && m_facts.featuresNeedGradient) ||
            (givesEdgeFeatures && m_facts.edgeFeaturesNeedGradient)) {
            step.needsBackward = true;
            return;
        }
        step.inputNeedsGradient = hasGradient(step.input);
        step.needsBackward = m_plan.task == Task::Train &&
                             (step.weight != none || step.bias != none || step.folding ||
                              std::ranges::any_of(step.reads(), [this](int value) { return hasGradient(value); }));
    }

    bool canFuse(const Step& step, const Operator& op) const
    {
        const bool normalizes = step.kind == OperatorKind::LayerNorm || step.kind == OperatorKind::BatchNorm;
        const bool isPartial = m_facts.hasHalo && step.aggregation.relation == Relation::Members;
        if (isPartial || (op.kind == OperatorKind::Bias && sharingOf(op) != step.per)) {
            return false;
        }
        if (!m_tuning.fuse) {
            // A PyTorch user gets these from torch.nn.Linear and the norms.
            return !m_ownKernels && (step.kind == OperatorKind::Transform || normalizes) &&
                   op.kind == OperatorKind::Bias && step.bias == none;
        }
        const bool endsEdgeLoop = m_tuning.fuseEdges && step.aggregation.relation == Relation::Incoming;
        // The backward pass of a maximum compares with the result, which must therefore stay as it is.
        const bool hasEpilogue =
            step.isEpilogueAlone() || normalizes || step.kind == OperatorKind::Transform ||
            step.kind == OperatorKind::HeadMean || step.kind == OperatorKind::Multiply ||
            (step.kind == OperatorKind::Aggregate && !step.takesExtreme() && !m_model.temporal && !endsEdgeLoop);
        return hasEpilogue && fitsEpilogue(op) && !step.relu &&
               (op.kind == OperatorKind::Relu || (op.kind == OperatorKind::Add ? step.addend : step.bias) == none);
    }

    /// On the CPU, attention can take the mean of its heads. Its backward pass then gathers rows that are one head
    /// wide.
    bool canAverageHeads(const Step& step, const Operator& op) const
    {
        return m_tuning.fuse && m_ownKernels && !m_onGpu && step.attention && op.kind == OperatorKind::HeadMean &&
               op.width * step.attention->heads == step.width && step.equals == step.operators.front();
    }

    bool fuseIntoLastStep(int index)
    {
        if (m_plan.steps.empty()) {
            return false;
        }
        const Operator& op = m_model.operators[index];
        Step& last = m_plan.steps.back();
        const bool readsLastAlone =
            last.equals != none && last.stage == op.stage && m_consumers[last.equals] == std::vector{index};
        if (readsLastAlone && canAverageHeads(last, op)) {
            last.width = op.width;
        } else if (readsLastAlone && canFuse(last, op)) {
            addToEpilogue(last, op, op.input == last.equals ? op.other : op.input);
        } else {
            return false;
        }
        noteGradients(last);
        last.operators.push_back(index);
        last.equals = index;
        m_valueOf[index] = static_cast<int>(m_plan.steps.size());
        return true;
    }

    const Model& m_model;
    Temporal m_temporal;
    DataFacts m_facts;
    bool m_sparse;
    Tuning m_tuning;
    bool m_ownKernels;
    bool m_onGpu;
    std::vector<std::vector<int>> m_consumers;
    std::vector<int> m_weightsOf; ///< by operator: its parameter, or what is derived from that
    std::vector<int> m_valueOf;
    std::vector<int> m_valueBelow; ///< as it was when the stage below ended
    int m_stage = 0;
    std::map<int, AttentionMatch> m_attentions;
    std::map<int, FoldingMatch> m_foldings;
    std::vector<bool> m_insidePattern;
    Plan m_plan;
};

} // namespace

Task parseTask(std::string_view name)
{
    if (!isOneOf(name, "infer train minibatch bfs")) {
        throw InputError(unknownName("task", name, {"infer", "train", "minibatch", "bfs"}));
    }
    if (name == "bfs") {
        return Task::Search;
    }
    return name == "infer" ? Task::Infer : Task::Train;
}

Plan makePlan(const Model& model, Task task, const Variant& variant, const DataFacts& facts)
{
    const Tuning tuning = variant.tuning();
    const std::optional<HoistedModel> hoisted =
        tuning.hoist && !model.temporal && !model.isTyped() ? hoist(model, facts.edgesPerNode) : std::nullopt;
    Plan plan = Planner(hoisted ? hoisted->model : model, task, variant, facts).plan();
    if (hoisted) {
        referToOriginal(*hoisted, plan);
    }
    if (facts.hasHalo) {
        exchangeHalos(plan, tuning, model.sizes.features);
    }
    if (tuning.fuseEdges && !model.temporal) {
        fuseEdges(plan, model, tuning);
    }
    fuseLayers(plan, tuning, facts.nodes);
    if (variant.backend().implementation == Implementation::OwnKernels) {
        fuseRows(plan, model, tuning, facts.fewerTargets);
    }
    if (tuning.mixedPrecision && !model.temporal && !facts.hasHalo) {
        mixPrecision(plan, model, tuning, facts);
    }
    return plan;
}

std::map<Aggregation, bool> aggregationsOf(const Plan& plan)
{
    std::map<Aggregation, bool> aggregations;
    for (const Step& step : plan.steps) {
        if ((step.kind == OperatorKind::Aggregate || step.kind == OperatorKind::Softmax) && !step.inEdgeLoop) {
            aggregations[step.aggregation] |=
                step.kind == OperatorKind::Aggregate && step.inputNeedsGradient && !step.attention;
        }
    }
    return aggregations;
}

} // namespace gnnscope
