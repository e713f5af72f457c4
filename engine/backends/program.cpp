#include "engine/backends/program.h"

#include "engine/backends/arena.h"
#include "engine/backends/edge_matrix.h"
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
};

at::Tensor matrixOf(const FloatTable& table)
{
    return toTensor<float>(table.values).view({table.rowCount(), table.width});
}

class TensorProgram final : public Program {
public:
    TensorProgram(const Problem& problem, const Variant& variant)
        : m_problem(problem),
          m_plan(makePlan(problem.model, problem.task, variant)),
          m_index(problem.model, problem.task),
          m_arena(std::make_shared<Arena>(variant.tuning().reuseBuffers)),
          m_order(orderNodes(problem.dataset->graph, variant.tuning().order, problem.seed)),
          m_positionOf(inverted(m_order)),
          m_keepsOrder(variant.tuning().order == NodeOrder::File),
          m_lastReader(m_plan.steps.size() + 1)
    {
        const Arena::Scope scope(*m_arena);
        const Dataset& dataset = *problem.dataset;
        m_features = at::empty({std::ssize(m_order), dataset.features.width}, at::kFloat);
        auto* nextRow = m_features.data_ptr<float>();
        for (const NodeId node : m_order) {
            nextRow = std::ranges::copy(dataset.features.row(node), nextRow).out;
        }
        const Graph renumbered = m_keepsOrder ? Graph() : reordered(dataset.graph, m_order, problem.threads);
        makeRunner(variant, m_keepsOrder ? dataset.graph : renumbered);
        makeParameters();
        for (const Step& step : m_plan.steps) {
            for (const int read : step.reads()) {
                if (read != none) {
                    m_lastReader[read] = &step;
                }
            }
        }
    }

    PassResult runPass(const PassTools& tools) override
    {
        const Stopwatch stopwatch;
        const double loss = run(tools, nullptr);
        return {stopwatch.milliseconds(), loss};
    }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        rewind();
        const auto kept = std::make_shared<Kept>();
        kept->values.resize(m_plan.steps.size() + 1);
        kept->gradients.resize(m_plan.steps.size() + 1);
        kept->values.front() = m_features;
        const double loss = run({.cancellation = &cancellation}, kept.get());

        const auto numbersIn = [](at::Tensor& tensor) -> const float* {
            return tensor.defined() ? (tensor = tensor.contiguous()).data_ptr<float>() : nullptr;
        };
        const std::vector<const float*> noneHeld(m_problem.model.operators.size());
        Evidence evidence{
            .positions = {m_positionOf}, .values = noneHeld, .gradients = noneHeld, .loss = loss, .owner = kept};
        evidence.values.front() = m_features.data_ptr<float>();
        for (std::size_t value = 1; value <= m_plan.steps.size(); ++value) {
            const Step& step = m_plan.steps[value - 1];
            if (step.equals != none) {
                evidence.values[step.equals] = numbersIn(kept->values[value]);
                evidence.gradients[step.equals] = numbersIn(kept->gradients[value]);
            }
            if (auto& positions = evidence.positions.at(static_cast<std::size_t>(step.domain));
                !m_keepsOrder && isEdges(step.domain) && positions.empty()) {
                positions = edgePositions(m_problem.dataset->graph, m_order, step.domain == Domain::LoopedEdges);
            }
        }
        // Inference has no step for a final dropout.
        evidence.values.back() = numbersIn(kept->values.back());
        auto gradient = kept->parameterGradients.begin();
        for (const ParameterShape& shape : m_problem.model.parameters) {
            evidence.parameterGradients.push_back(shape.trained() && training() ? numbersIn(*gradient++) : nullptr);
        }
        return evidence;
    }

    void rewind() override
    {
        if (!std::exchange(m_changed, false)) {
            return;
        }
        m_state.step = 0;
        for (std::size_t index = 0; index < m_parameters.size(); ++index) {
            std::ranges::copy(m_problem.weights[index], m_parameters[index].data_ptr<float>());
        }
        for (const Tensors* moments : {&m_state.means, &m_state.meanSquares}) {
            std::ranges::for_each(*moments, &at::Tensor::zero_);
        }
    }

    std::vector<Span> recordSpans(const Cancellation& cancellation) override
    {
        SpanRecorder recorder(m_problem.threads);
        run({.cancellation = &cancellation,
             .onOperator = [&](int index) { recorder.beginOperator(index); },
             .spans = &recorder},
            nullptr);
        return recorder.finish();
    }

    ResourceUse recordResources(const Cancellation& cancellation) override
    {
        ResourceUse use;
        use.points.reserve(16 * m_plan.steps.size());
        const Stopwatch clock;
        const double processorBefore = processorMilliseconds();
        int current = none;
        std::int64_t faults = 0;
        const auto note = [&](std::int64_t bytes) {
            use.points.push_back({clock.milliseconds(), bytes, processorMilliseconds() - processorBefore, current});
        };
        const auto begin = [&](int index) {
            const std::int64_t before = std::exchange(faults, pageFaultCount());
            if (current != none) {
                use.pageFaults[current] = faults - before;
            }
            current = index;
            note(m_arena->liveBytes());
        };
        const Arena::Watch watch(*m_arena, note);
        run({.cancellation = &cancellation, .onOperator = begin}, nullptr);
        begin(none);
        return use;
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        const Arena::Scope scope(*m_arena);
        const c10::AutoGradMode records(false);
        const at::Tensor output = forward({.cancellation = &cancellation}, Mode::Predict, nullptr).contiguous();
        const bool ofNodes = m_plan.steps.back().domain == Domain::Nodes;
        std::vector<float> rows(output.numel());
        for (std::int64_t row = 0; row < output.size(0); ++row) {
            std::copy_n(output.data_ptr<float>() + ((ofNodes ? m_positionOf[row] : row) * output.size(1)),
                        output.size(1), &rows[row * output.size(1)]);
        }
        return rows;
    }

    Weights weights() override
    {
        Weights all;
        for (const at::Tensor& parameter : m_parameters) {
            all.emplace_back(parameter.data_ptr<float>(), parameter.data_ptr<float>() + parameter.numel());
        }
        return all;
    }

    void setTrainingPairs(const Pairs& pairs) override
    {
        const Arena::Scope scope(*m_arena);
        Pairs moved = pairs;
        for (std::vector<NodeId>* ends : {&moved.firsts, &moved.seconds}) {
            std::ranges::transform(*ends, ends->begin(), [this](NodeId node) { return m_positionOf[node]; });
        }
        m_runner->setPairs(moved);
    }

    void trimMemory() override { m_arena->trim(); }
    std::int64_t peakBytes() override { return m_arena->peakBytes(); }

private:
    bool training() const { return m_problem.task == Task::Train; }

    void makeRunner(const Variant& variant, const Graph& graph)
    {
        const Objective& objective = m_problem.objective;
        std::vector<int> classes = objective.trainingClasses;
        FloatTable targets = objective.trainingTargets;
        for (std::size_t row = 0; row < m_order.size() && !objective.ofGraphs; ++row) {
            if (!classes.empty()) {
                classes[row] = objective.trainingClasses[m_order[row]];
            }
            std::ranges::copy(objective.trainingTargets.row(m_order[row]),
                              targets.values.data() + (row * targets.width));
        }
        Graph members;
        for (const Step& step : m_plan.steps) {
            if (step.kind == OperatorKind::EdgeInput) {
                m_edgeInputs.try_emplace(
                    step.aggregation, matrixOf(edgeValues(graph, step.aggregation, m_problem.dataset->edgeFeatures)));
            } else if (step.domain == Domain::Graphs && members.edgeCount() == 0) {
                members = membersOf(*m_problem.dataset, m_positionOf);
            }
        }
        const Tuning tuning = variant.tuning();
        const PreparedInputs inputs{m_problem, m_plan, tuning, graph, members, classes, targets};
        const Implementation implementation = variant.backend().implementation;
        m_runner = implementation == Implementation::OwnKernels
                       ? makeKernelRunner(inputs)
                       : makeTorchRunner(inputs, implementation == Implementation::TorchSparse);
        if (objective.kind == Objective::Kind::Links) {
            setTrainingPairs(objective.trainingPairs);
        }
    }

    void makeParameters()
    {
        for (std::size_t index = 0; index < m_problem.weights.size(); ++index) {
            const ParameterShape& shape = m_problem.model.parameters[index];
            at::Tensor& tensor = m_parameters.emplace_back(toTensor<float>(m_problem.weights[index]));
            if (shape.role == ParameterShape::Role::Weight) {
                tensor = tensor.view({shape.rows, shape.columns}).detach();
            }
            if (training() && shape.trained()) {
                m_state.means.push_back(at::zeros_like(tensor));
                m_state.meanSquares.push_back(at::zeros_like(tensor));
                m_state.parameters.push_back(tensor.requires_grad_());
            }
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

    /// Returns the loss.
    double run(const PassTools& tools, Kept* kept)
    {
        const Arena::Scope scope(*m_arena);
        const c10::AutoGradMode records(training());
        m_changed = m_changed || (training() && kept == nullptr);
        const Mode whenTraining = kept != nullptr ? Mode::Check : Mode::Learn;
        const at::Tensor output = forward(tools, training() ? whenTraining : Mode::Predict, kept);
        if (!training()) {
            return 0;
        }
        begin(tools, m_index.loss());
        const Loss loss = m_runner->loss(output);
        const Tensors gradients = backpropagate(loss, m_state.parameters);
        if (kept != nullptr) {
            kept->parameterGradients = gradients;
        } else {
            begin(tools, m_index.update());
            const c10::AutoGradMode updates(false);
            ++m_state.step;
            m_runner->update(m_state, gradients);
        }
        return loss.value.item<double>();
    }

    at::Tensor runStep(const Step& step, const Tensors& values, Mode mode) const
    {
        const auto item = [](const Tensors& tensors, int index) {
            return index == none ? at::Tensor() : tensors[index];
        };
        if (step.kind == OperatorKind::EdgeInput) {
            return m_edgeInputs.at(step.aggregation);
        }
        if (step.kind == OperatorKind::Dropout && mode != Mode::Learn) {
            return values[step.input].alias();
        }
        const bool remembers = step.kind == OperatorKind::BatchNorm;
        return m_runner->run(step, {values[step.input], item(values, step.other), item(values, step.third),
                                    item(m_parameters, step.weight), item(m_parameters, step.bias),
                                    item(values, step.addend), item(m_parameters, remembers ? step.weight + 1 : none),
                                    item(m_parameters, remembers ? step.weight + 2 : none)});
    }

    at::Tensor forward(const PassTools& tools, Mode mode, Kept* kept)
    {
        if (at::get_num_threads() != m_problem.threads) {
            at::set_num_threads(m_problem.threads);
        }
        m_runner->beginPass(tools, mode);
        Tensors values{m_features};
        for (const Step& step : m_plan.steps) {
            begin(tools, m_index.forward(step));
            const std::size_t value = values.size();
            values.push_back(runStep(step, values, mode));
            if (kept != nullptr) {
                kept->values[value] = values.back().detach();
            }
            if (step.needsBackward && mode != Mode::Predict) {
                // Autograd calls this when the result's gradient is whole, just before the step's backward pass.
                values.back().register_hook(
                    [&tools, kept, value, index = m_index.backward(step)](const at::Tensor& gradient) {
                        begin(tools, index);
                        if (kept != nullptr) {
                            kept->gradients[value] = gradient;
                        }
                    });
            }
            for (const int read : step.reads()) {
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
    std::vector<NodeId> m_order;
    std::vector<NodeId> m_positionOf;
    bool m_keepsOrder;
    std::vector<const Step*> m_lastReader; ///< of each value, which is freed after it
    at::Tensor m_features;
    std::map<Aggregation, at::Tensor> m_edgeInputs;
    Tensors m_parameters;
    TrainingState m_state;
    bool m_changed = false; ///< since the first weights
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
