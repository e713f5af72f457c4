#include "engine/backends/program.h"

#include "engine/backends/arena.h"
#include "engine/backends/tensors.h"
#include "engine/plan/operator_index.h"

#include <ATen/Parallel.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <torch/version.h>

namespace gnnscope {
namespace {

/// The tensors behind an Evidence. Values and gradients are numbered as in the plan.
struct Kept {
    Tensors values;
    Tensors gradients;
    Tensors parameterGradients;
    double loss = 0;
};

std::unique_ptr<StepRunner> makeRunner(Implementation implementation, const PreparedInputs& inputs)
{
    switch (implementation) {
    case Implementation::TorchScatter:
        return makeTorchScatterRunner(inputs);
    case Implementation::TorchSparse:
        return makeTorchSparseRunner(inputs);
    case Implementation::OwnKernels:
        break;
    }
    return makeKernelRunner(inputs);
}

class TensorProgram final : public Program {
public:
    TensorProgram(const Problem& problem, const Variant& variant)
        : m_problem(problem),
          m_plan(makePlan(problem.model, problem.task, variant)),
          m_index(problem.model, problem.task),
          m_arena(std::make_shared<Arena>(variant.tuning().reuseBuffers)),
          m_lastReader(m_plan.steps.size() + 1)
    {
        const Arena::Scope scope(*m_arena);
        const Dataset& dataset = *problem.dataset;
        const Tuning tuning = variant.tuning();
        const std::vector<NodeId> order = orderNodes(dataset.graph, tuning.order, problem.seed);
        m_positionOf = inverted(order);

        const std::int64_t width = dataset.features.width;
        m_features = at::empty({std::ssize(order), width}, at::kFloat);
        auto* nextRow = m_features.data_ptr<float>();
        std::vector<int> targets;
        for (const NodeId node : order) {
            nextRow = std::copy_n(dataset.features.row(node).data(), width, nextRow);
            targets.push_back(problem.trainingTargets[node]);
        }
        const bool keepsOrder = tuning.order == NodeOrder::File;
        const Graph renumbered = keepsOrder ? Graph() : reordered(dataset.graph, order, problem.threads);
        m_runner = makeRunner(variant.backend().implementation,
                              {problem, m_plan, tuning, keepsOrder ? dataset.graph : renumbered, targets});
        makeParameters();

        for (const Step& step : m_plan.steps) {
            m_lastReader[step.input] = &step;
            if (step.addend != none) {
                m_lastReader[step.addend] = &step;
            }
        }
    }

    void runPass(const PassTools& tools) override { run(tools, nullptr); }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        rewind();
        const auto kept = std::make_shared<Kept>();
        kept->values.resize(m_plan.steps.size() + 1);
        kept->gradients.resize(m_plan.steps.size() + 1);
        kept->values.front() = m_features;
        run({.cancellation = &cancellation}, kept.get());

        const auto numbersOf = [](at::Tensor& tensor) -> const float* {
            return tensor.defined() ? (tensor = tensor.contiguous()).data_ptr<float>() : nullptr;
        };
        const std::vector<const float*> noneHeld(m_problem.model.operators.size());
        Evidence evidence{
            .positionOf = m_positionOf, .values = noneHeld, .gradients = noneHeld, .loss = kept->loss, .owner = kept};
        evidence.values.front() = m_features.data_ptr<float>();
        for (std::size_t value = 1; value <= m_plan.steps.size(); ++value) {
            if (const int op = m_plan.steps[value - 1].equals; op != none) {
                evidence.values[op] = numbersOf(kept->values[value]);
                evidence.gradients[op] = numbersOf(kept->gradients[value]);
            }
        }
        // Inference has no step for a final dropout.
        evidence.values.back() = numbersOf(kept->values.back());
        std::ranges::transform(kept->parameterGradients, std::back_inserter(evidence.parameterGradients), numbersOf);
        return evidence;
    }

    void rewind() override
    {
        if (std::exchange(m_state.step, 0) == 0) {
            return;
        }
        for (std::size_t index = 0; index < m_state.parameters.size(); ++index) {
            std::ranges::copy(m_problem.weights[index], m_state.parameters[index].data_ptr<float>());
            m_state.means[index].zero_();
            m_state.meanSquares[index].zero_();
        }
    }

    void trimMemory() override { m_arena->trim(); }
    std::int64_t peakBytes() const override { return m_arena->peakBytes(); }

private:
    bool training() const { return m_problem.task == Task::Train; }

    void makeParameters()
    {
        m_state.parameters.resize(m_problem.weights.size());
        for (const Operator& op : m_problem.model.operators) {
            if (op.parameter != none) {
                at::Tensor& tensor = m_state.parameters[op.parameter];
                tensor = toTensor<float>(m_problem.weights[op.parameter]);
                if (op.kind == OperatorKind::Transform) {
                    tensor = tensor.view({-1, op.width}).detach();
                }
            }
        }
        for (const at::Tensor& parameter : training() ? m_state.parameters : Tensors()) {
            m_state.means.push_back(at::zeros_like(parameter));
            m_state.meanSquares.push_back(at::zeros_like(parameter));
            parameter.requires_grad_();
        }
    }

    static void begin(const PassTools& tools, int operatorIndex)
    {
        if (tools.cancellation != nullptr) {
            tools.cancellation->throwIfRequested();
        }
        if (tools.onOperator) {
            tools.onOperator(operatorIndex);
        }
    }

    void run(const PassTools& tools, Kept* kept)
    {
        if (at::get_num_threads() != m_problem.threads) {
            at::set_num_threads(m_problem.threads);
        }
        const Arena::Scope scope(*m_arena);
        const c10::AutoGradMode records(training());
        m_runner->beginPass(tools);
        const at::Tensor scores = forward(tools, kept);
        if (!training()) {
            return;
        }
        begin(tools, m_index.loss());
        const Loss loss = m_runner->loss(scores);
        const Tensors gradients = backpropagate(loss, m_state.parameters);
        if (kept != nullptr) {
            kept->loss = loss.value.item<double>();
            kept->parameterGradients = gradients;
            return;
        }
        begin(tools, m_index.update());
        const c10::AutoGradMode updates(false);
        ++m_state.step;
        m_runner->update(m_state, gradients);
    }

    at::Tensor forward(const PassTools& tools, Kept* kept)
    {
        const auto item = [](const Tensors& tensors, int index) {
            return index == none ? at::Tensor() : tensors[index];
        };
        Tensors values{m_features};
        for (const Step& step : m_plan.steps) {
            begin(tools, m_index.forward(step));
            const std::size_t value = values.size();
            values.push_back(
                kept != nullptr && step.kind == StepKind::Dropout
                    ? values[step.input].alias()
                    : m_runner->run(step, {values[step.input], item(m_state.parameters, step.weight),
                                           item(m_state.parameters, step.bias), item(values, step.addend)}));
            if (kept != nullptr) {
                kept->values[value] = values.back().detach();
            }
            if (step.needsBackward) {
                // Autograd calls this when the result's gradient is whole, just before the step's backward pass.
                values.back().register_hook(
                    [&tools, kept, value, index = m_index.backward(step)](const at::Tensor& gradient) {
                        begin(tools, index);
                        if (kept != nullptr) {
                            kept->gradients[value] = gradient;
                        }
                    });
            }
            for (const int read : {step.input, step.addend}) {
                if (read != none && m_lastReader[read] == &step) {
                    values[read].reset();
                }
            }
        }
        return values.back();
    }

    const Problem& m_problem;
    Plan m_plan;
    OperatorIndex m_index;
    std::shared_ptr<Arena> m_arena;
    std::vector<const Step*> m_lastReader; ///< of each value, which is freed after it
    std::vector<NodeId> m_positionOf;
    at::Tensor m_features;
    TrainingState m_state;
    std::unique_ptr<StepRunner> m_runner;
};

} // namespace

std::unique_ptr<Program> prepareProgram(const Problem& problem, const Variant& variant)
{
    return std::make_unique<TensorProgram>(problem, variant);
}

std::string libtorchVersion()
{
    return TORCH_VERSION;
}

} // namespace gnnscope
