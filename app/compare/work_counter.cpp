#include "app/compare/work_counter.h"

#include "engine/fusion/region_program.h"
#include "engine/plan/operator_index.h"
#include "engine/runtime/cost.h"
#include "engine/temporal/stream_figures.h"
#include "profiling/work_kinds.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace gnnscope {
namespace {

bool isCostly(const Formula& formula)
{
    using enum Mapping::Kind;
    const Mapping::Kind kind = formula.mapping.kind;
    const bool maps = formula.kind == Primitive::Map || formula.kind == Primitive::Slope;
    return formula.kind == Primitive::Dropout ||
           (maps && kind != Affine && kind != LeakyRelu && kind != Abs && kind != Clamp);
}

class WorkCounter {
public:
    WorkCounter(const Problem& problem, const Variant& variant)
        : m_problem(problem),
          m_plan(makePlan(problem, variant)),
          m_index(problem),
          m_groupsTogether(variant.tuning().groupRelations)
    {
    }

    std::vector<WorkItem> count()
    {
        int timed = none;
        for (const Step& step : m_plan.steps) {
            if (step.region != none || step.kind == OperatorKind::EdgeInput) {
                continue;
            }
            timed = step.fusedBefore ? timed : m_index.forward(step);
            m_operator = timed;
            addForward(step);
            if (step.needsBackward) {
                m_operator = m_index.backward(step);
                addBackward(step);
            }
        }
        std::ranges::for_each(m_plan.regions, [this](const Region& region) { addRegion(region); });
        if (m_plan.task == Task::Train) {
            addLossAndUpdate();
        }
        std::ranges::stable_sort(m_items, {}, &WorkItem::operatorIndex);
        return std::move(m_items);
    }

private:
    void add(std::string_view kind, double rows, int width = 0, int depth = 0)
    {
        m_items.push_back({m_operator, std::string(kind), rows, width, depth});
    }

    double rowsIn(Domain domain) const { return static_cast<double>(m_problem.rowsIn(domain)); }
    double edgesOf(const Step& step) const { return static_cast<double>(m_problem.termsOf(step.aggregation)); }
    int widthOf(int value) const { return value == 0 ? m_problem.model.sizes.features : m_plan.steps[value - 1].width; }
    double storedFeatures(const Step& step) const
    {
        return m_problem.featureDensity * rowsIn(Domain::Nodes) * step.inputWidth;
    }

    static bool gathers(const Step& step)
    {
        const Relation relation = step.aggregation.relation;
        return step.kind == OperatorKind::Aggregate &&
               (step.attention || relation == Relation::Neighbours || relation == Relation::SourceOf ||
                step.aggregation.regroupsByType());
    }

    double callsOf(const Step& step) const
    {
        if (step.isGrouped() && (!m_groupsTogether || step.kind != OperatorKind::Transform)) {
            return m_problem.model.sizes.typeCount(step.per);
        }
        const bool sumsApart =
            !m_groupsTogether && step.domain == Domain::TargetPairs && step.kind == OperatorKind::Aggregate;
        return sumsApart ? m_problem.model.sizes.typeCount(WeightsPer::Relation) : 1;
    }

    /// Within a fused layer, a step finds its input in cache.
    void addRead(const Step& step, int value)
    {
        if (value == 0 || (value != none && !(step.fusedBefore && m_plan.steps[value - 1].transient))) {
            add(work::read, rowsIn(value == 0 ? Domain::Nodes : m_plan.steps[value - 1].domain), widthOf(value));
        }
    }

    void addAttention(const Step& step, const Attention& attention, std::string_view kind)
    {
        add(kind, edgesOf(step), attention.heads);
        if (attention.score == Attention::Score::Mixed || attention.score == Attention::Score::Dot) {
            add(work::withinRow, edgesOf(step), widthOf(step.other));
        }
        if (attention.score != Attention::Score::Given && step.other != step.input) {
            add(work::gather, edgesOf(step), widthOf(step.other));
        }
    }

    /// What a step does for each edge or row, which its backward pass does again the other way.
    void addWalk(const Step& step)
    {
        if (step.sparseInput) {
            add(work::sparseProduct, storedFeatures(step), step.width);
        } else if (gathers(step)) {
            add(work::gather, edgesOf(step), step.inputWidth);
        } else if (step.kind == OperatorKind::Aggregate) {
            add(work::acrossRows, std::max(rowsIn(step.inputDomain), rowsIn(step.domain)), step.width);
        } else if (step.kind == OperatorKind::Softmax || step.kind == OperatorKind::MaxK) {
            add(work::function, rowsIn(step.domain), step.width);
            add(work::acrossRows, 2 * rowsIn(step.domain), step.width);
        }
    }

    void addForward(const Step& step)
    {
        if (!step.fusedBefore) {
            add(work::call, callsOf(step));
        }
        addWalk(step);
        if (step.attention) {
            addAttention(step, *step.attention, work::score);
        }
        if (step.kind == OperatorKind::Transform && !step.sparseInput) {
            add(work::product, rowsIn(step.domain), step.width, step.inputWidth);
        }
        if (!step.sparseInput && !gathers(step)) {
            addRead(step, step.input);
        }
        addRead(step, step.addend);
        if (!step.transient) {
            add(work::write, rowsIn(step.domain), step.width);
        }
    }

    void addBackward(const Step& step)
    {
        const double rows = rowsIn(step.domain);
        add(work::call, step.isGrouped() ? callsOf(step) : 1);
        if (step.relu || step.bias != none) {
            add(work::read, rows, step.relu ? 2 * step.width : step.width);
            add(work::write, step.relu ? rows : 0, step.width);
        }
        const bool multiplies = step.kind == OperatorKind::Transform && !step.sparseInput;
        if (multiplies) {
            add(work::weightGradient, rows, step.width, step.inputWidth);
            add(work::read, rows, step.width + step.inputWidth);
        }
        if (step.inputNeedsGradient || step.sparseInput || step.attention) {
            addWalk(step);
        }
        if (step.attention) {
            addAttention(step, *step.attention, work::scoreGradient);
        }
        if (!step.inputNeedsGradient || step.isEpilogueAlone()) {
            return;
        }
        if (multiplies) {
            add(work::product, rows, step.inputWidth, step.width);
        } else if (step.takesExtreme()) {
            add(work::extreme, edgesOf(step), step.width);
        }
        add(work::read, gathers(step) && !isEdges(step.domain) ? 0 : rows, step.width);
        add(work::write, rowsIn(step.inputDomain), step.inputWidth);
        addAccumulation(step.input);
    }

    /// The gradients from all but one of a value's readers are added to the first.
    void addAccumulation(int value)
    {
        if (value > 0 && !m_withGradient.insert(value).second) {
            add(work::read, rowsIn(m_plan.steps[value - 1].domain), 2 * widthOf(value));
            add(work::write, rowsIn(m_plan.steps[value - 1].domain), widthOf(value));
        }
    }

    void addRegion(const Region& region)
    {
        const Step& first = m_plan.steps[region.first - 1];
        const RegionProgram program = compileRegion(m_plan.steps, region, m_problem.model.sizes.features,
                                                    {.mode = m_plan.task == Task::Train ? Mode::Learn : Mode::Predict});
        const double rows = rowsIn(region.followsEdges ? first.aggregation.targets() : first.domain);
        const double edges = rowsIn(isEdges(first.domain) ? first.domain : first.inputDomain);
        m_operator = m_index.forward(first);
        std::ranges::for_each(program.loops.forward, [&](const BlockLoop& loop) { addLoop(loop, rows, edges); });
        if (program.loops.backward.empty()) {
            return;
        }
        m_operator = m_index.backward(first);
        std::ranges::for_each(program.loops.backward, [&](const BlockLoop& loop) { addLoop(loop, rows, edges); });
        std::ranges::for_each(program.ofInputs, [this](const auto& input) {
            const auto [value, formula] = input;
            addAccumulation(value);
        });
    }

    void addLoop(const BlockLoop& loop, double rows, double edges)
    {
        const auto rowsOf = [&](Space space) {
            return std::array{1.0, rows, edges}.at(static_cast<std::size_t>(space));
        };
        add(work::call, 1);
        for (const Instruction& instruction : loop.instructions) {
            const Formula& formula = instruction.formula;
            const int inputWidth = formula.reads[0] != none ? loop.instructions[formula.reads[0]].formula.width : 0;
            addFormula(formula, rowsOf(loop.space), inputWidth);
            if (instruction.output != none && formula.space != Space::One) {
                add(work::write, rowsOf(formula.space), formula.width);
            }
        }
    }

    void addFormula(const Formula& formula, double rows, int inputWidth)
    {
        switch (formula.kind) {
        case Primitive::Everywhere:
        case Primitive::Columns:
            return;
        case Primitive::Array:
            return add(work::read, rows, formula.width);
        case Primitive::AtTarget:
            return add(work::read, rowsIn(Domain::Nodes), formula.width);
        case Primitive::AtSource:
        case Primitive::LookUp:
            return add(work::gather, rows, formula.width);
        case Primitive::SumAtSource:
        case Primitive::SumAtIndex:
            return add(work::scatter, rows, formula.width);
        case Primitive::Product:
            return add(work::product, rows, formula.width, inputWidth);
        case Primitive::OuterSum:
            return add(work::weightGradient, rows, formula.width, inputWidth);
        case Primitive::HeadSum:
        case Primitive::Largest:
            return add(work::withinRow, rows, inputWidth);
        default:
            add(isReduction(formula.kind) ? work::acrossRows : (isCostly(formula) ? work::function : work::arithmetic),
                rows, formula.width);
        }
    }

    void addLossAndUpdate()
    {
        const Step& output = m_plan.steps.back();
        const auto terms = static_cast<double>(m_problem.objective.trainingCount());
        m_operator = m_index.loss();
        add(work::call, 1);
        add(work::function, terms, output.width);
        add(work::withinRow, 2 * terms, output.width);
        add(work::write, rowsIn(output.domain), output.width);
        // Adam reads a weight, its gradient and two moments, and writes all but the gradient.
        constexpr int inRow = 64;
        const double rows = static_cast<double>(parameterCount(m_problem)) / inRow;
        m_operator = m_index.update();
        add(work::call, 1);
        add(work::function, rows, inRow);
        add(work::read, rows, 4 * inRow);
        add(work::write, rows, 3 * inRow);
    }

    const Problem& m_problem;
    Plan m_plan;
    OperatorIndex m_index;
    bool m_groupsTogether;
    int m_operator = 0; ///< that add() counts toward
    std::set<int> m_withGradient;
    std::vector<WorkItem> m_items;
};

} // namespace

PlannedWork plannedWorkOf(const Problem& problem, const Variant& variant)
{
    if (needsMorePairs(problem, variant.tuning())) {
        return plannedWorkOf(withEveryPair(problem), variant);
    }
    const int keep = variant.tuning().maxK;
    return {variant.text(),
            keep > 0 ? WorkCounter(withMaxK(problem, keep), variant).count() : WorkCounter(problem, variant).count()};
}

PlannedWork plannedWorkOfStream(const Problem& problem, const Variant& variant, const Cancellation& cancellation)
{
    constexpr int width = 64;
    Run run;
    describeStream(problem, makeStreamPlan(problem, variant), cancellation, run);
    const double batches = std::ceil(static_cast<double>(eventsInPass(problem)) / problem.eventsInBatch);
    PlannedWork plan{.variant = variant.text()};
    for (int index = 0; index < std::ssize(run.operators); ++index) {
        const OperatorRecord& op = run.operators[index];
        const std::optional<double> flops = op.metrics.value(metric::flops);
        if (!flops || op.group == OperatorGroup::Loading) {
            continue;
        }
        const auto add = [&](std::string_view kind, double rows) {
            plan.items.push_back({index, std::string(kind), rows, width, kind == work::product ? width : 0});
        };
        add(work::call, batches);
        add(work::read, op.metrics.value(metric::leastBytes).value_or(0) / (width * sizeof(float)));
        if (op.group == OperatorGroup::Transform) {
            add(work::product, *flops / (2 * width * width));
        } else {
            add(op.group == OperatorGroup::Aggregate ? work::sparseProduct : work::arithmetic, *flops / (2 * width));
        }
    }
    return plan;
}

} // namespace gnnscope
