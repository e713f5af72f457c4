#include "engine/plan/plan.h"

#include "support/errors.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

class Planner {
public:
    Planner(const Model& model, Task task, const Variant& variant)
        : m_model(model),
          m_tuning(variant.tuning()),
          m_ownKernels(variant.backend().implementation == Implementation::OwnKernels),
          m_consumers(consumersOf(model)),
          m_valueOf(model.operators.size(), none),
          m_plan{.task = task}
    {
        m_valueOf[0] = 0;
        for (int index = 1; index <= model.output(); ++index) {
            if (m_valueOf[index] == none) {
                place(index);
            }
        }
    }

    Plan plan() const { return m_plan; }

private:
    bool hasGradient(int value) const { return value > 0 && m_plan.steps[value - 1].needsBackward; }

    void place(int index)
    {
        const Operator& op = m_model.operators[index];
        if (op.kind == OperatorKind::Dropout && m_plan.task == Task::Infer) {
            m_valueOf[index] = m_valueOf[op.input];
        } else if (op.kind == OperatorKind::Aggregate && gainsFromTransformFirst(index)) {
            const int transform = m_consumers[index].front();
            Step narrowing = stepFor(transform, m_valueOf[op.input]);
            narrowing.equals = none;
            Step aggregation = stepFor(index, append(narrowing));
            aggregation.inputWidth = aggregation.width = narrowing.width;
            aggregation.equals = transform;
            m_valueOf[transform] = append(aggregation);
        } else if (!fuseIntoLastStep(index)) {
            m_valueOf[index] = append(stepFor(index, m_valueOf[op.input]));
        }
    }

    bool gainsFromTransformFirst(int index) const
    {
        const Operator& aggregate = m_model.operators[index];
        if (!m_tuning.transformFirst || aggregate.aggregation.reduction == Reduction::Max ||
            m_consumers[index].size() != 1) {
            return false;
        }
        // Aggregating the features themselves has no backward pass, but aggregating their transform has.
        const int passesAfter = m_plan.task == Task::Train && !hasGradient(m_valueOf[aggregate.input]) ? 2 : 1;
        const Operator& next = m_model.operators[m_consumers[index].front()];
        return next.kind == OperatorKind::Transform && next.width * passesAfter < aggregate.width;
    }

    Step stepFor(int index, int input) const
    {
        const Operator& op = m_model.operators[index];
        Step step{.operators = {index},
                  .equals = index,
                  .input = input,
                  .inputWidth = m_model.operators[op.input].width,
                  .width = op.width,
                  .aggregation = op.aggregation,
                  .dropRate = op.dropRate};
        if (op.kind == OperatorKind::Transform) {
            step.kind = StepKind::Transform;
            step.weight = op.parameter;
        } else if (op.kind == OperatorKind::Aggregate) {
            step.kind = StepKind::Aggregate;
        } else if (op.kind == OperatorKind::Dropout) {
            step.kind = StepKind::Dropout;
        } else {
            addToEpilogue(step, op, op.other);
        }
        return step;
    }

    void addToEpilogue(Step& step, const Operator& op, int addendOperator) const
    {
        if (op.kind == OperatorKind::Bias) {
            step.bias = op.parameter;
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
        step.inputNeedsGradient = hasGradient(step.input);
        step.needsBackward = m_plan.task == Task::Train && (step.inputNeedsGradient || hasGradient(step.addend) ||
                                                            step.weight != none || step.bias != none);
    }

    bool canFuse(const Step& step, const Operator& op) const
    {
        if (!m_tuning.fuse) {
            // A PyTorch user gets this one from torch.nn.Linear.
            return !m_ownKernels && step.kind == StepKind::Transform && op.kind == OperatorKind::Bias;
        }
        // The backward pass of a maximum compares with the result, which must therefore stay as it is.
        if (step.kind == StepKind::Dropout || step.takesMaximum() || step.relu) {
            return false;
        }
        return op.kind == OperatorKind::Relu || (op.kind == OperatorKind::Add && step.addend == none) ||
               (op.kind == OperatorKind::Bias && step.bias == none);
    }

    bool fuseIntoLastStep(int index)
    {
        if (m_plan.steps.empty()) {
            return false;
        }
        const Operator& op = m_model.operators[index];
        Step& last = m_plan.steps.back();
        const bool readsLastAlone = last.equals != none && m_consumers[last.equals] == std::vector{index};
        if (!readsLastAlone || !canFuse(last, op)) {
            return false;
        }
        addToEpilogue(last, op, op.input == last.equals ? op.other : op.input);
        noteGradients(last);
        last.operators.push_back(index);
        last.equals = index;
        m_valueOf[index] = static_cast<int>(m_plan.steps.size());
        return true;
    }

    const Model& m_model;
    Tuning m_tuning;
    bool m_ownKernels;
    std::vector<std::vector<int>> m_consumers;
    std::vector<int> m_valueOf;
    Plan m_plan;
};

} // namespace

Task parseTask(std::string_view name)
{
    if (name != "infer" && name != "train") {
        throw InputError(unknownName("task", name, {"infer", "train"}));
    }
    return name == "train" ? Task::Train : Task::Infer;
}

Plan makePlan(const Model& model, Task task, const Variant& variant)
{
    return Planner(model, task, variant).plan();
}

std::map<Aggregation, bool> aggregationsOf(const Plan& plan)
{
    std::map<Aggregation, bool> aggregations;
    for (const Step& step : plan.steps) {
        if (step.kind == StepKind::Aggregate) {
            aggregations[step.aggregation] |= step.inputNeedsGradient;
        }
    }
    return aggregations;
}

} // namespace gnnscope
