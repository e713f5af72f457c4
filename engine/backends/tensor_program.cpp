#include "engine/backends/tensor_program.h"

#include "engine/backends/autograd.h"
#include "engine/backends/torch_device.h"

#include <c10/core/GradMode.h>

namespace gnnscope {

namespace {

Place placeOf(const Variant& variant)
{
    if (variant.backend().onGpu) {
        return Place::OwnGpu;
    }
    return variant.tuning().gpu ? Place::TorchGpu : Place::Host;
}

} // namespace

void requireDevice(const Variant& variant)
{
    if (placeOf(variant) == Place::OwnGpu) {
        gpuModule();
    } else if (placeOf(variant) == Place::TorchGpu && !variant.backend().isFramework()) {
        torch_device::require();
    }
}

TensorProgram::TensorProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
    : m_problem(std::move(problem)),
      m_variant(variant),
      m_tuning(variant.tuning()),
      m_plan(makePlan(*m_problem, variant)),
      m_index(*m_problem),
      m_arena(std::make_shared<Arena>(m_tuning.reuseBuffers, placeOf(variant))),
      m_lastReader(m_plan.steps.size() + 1)
{
    requireDevice(variant);
    const Arena::Scope scope(*m_arena);
    for (std::size_t index = 0; index < m_problem->weights.size(); ++index) {
        const ParameterShape& shape = m_problem->model.parameters[index];
        at::Tensor& tensor = m_parameters.emplace_back(toTensor<float>(m_problem->weights[index]));
        if (shape.role == ParameterShape::Role::Weight) {
            tensor = tensor.view({shape.rows, shape.columns}).detach();
        }
        if (m_plan.task == Task::Train && shape.trained()) {
            for (Tensors* moments : {&m_state.means, &m_state.meanSquares}) {
                moments->push_back(toTensor<float>(std::vector<float>(tensor.numel())).view(tensor.sizes()));
            }
            m_state.parameters.push_back(tensor.requires_grad_(!ownKernels()));
        }
    }
    for (const Step& step : m_plan.steps) {
        for (const int read : step.reads()) {
            if (read != none) {
                m_lastReader[read] = &step;
            }
        }
    }
}

void TensorProgram::rewind()
{
    if (!std::exchange(m_changed, false)) {
        return;
    }
    m_state.step = 0;
    for (std::size_t index = 0; index < m_parameters.size(); ++index) {
        overwrite(m_parameters[index], m_problem->weights[index]);
    }
    for (const Tensors* moments : {&m_state.means, &m_state.meanSquares}) {
        std::ranges::for_each(*moments,
                              [](const at::Tensor& each) { overwrite(each, std::vector<float>(each.numel())); });
    }
}

std::vector<Span> TensorProgram::recordSpans(const Cancellation& cancellation)
{
    SpanRecorder recorder(m_problem->threads);
    runPass({.cancellation = &cancellation,
             .onOperator =
                 [&](int index) {
                     m_arena->wait();
                     recorder.beginOperator(index);
                 },
             .spans = &recorder});
    return recorder.finish();
}

ResourceUse TensorProgram::recordResources(const Cancellation& cancellation)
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
    const auto enter = [&](int index) {
        const std::int64_t before = std::exchange(faults, pageFaultCount());
        if (current != none) {
            use.pageFaults[current] += faults - before;
        }
        current = index;
        note(m_arena->liveBytes());
    };
    const Arena::Watch watch(*m_arena, note);
    runPass({.cancellation = &cancellation, .onOperator = enter});
    enter(none);
    return use;
}

Weights TensorProgram::weights()
{
    Weights all;
    for (at::Tensor parameter : m_parameters) {
        const float* numbers = numbersIn(parameter);
        all.emplace_back(numbers, numbers + parameter.numel());
    }
    return all;
}

void TensorProgram::begin(const PassTools& tools, int operatorIndex)
{
    if (tools.cancellation != nullptr) {
        tools.cancellation->throwIfRequested();
    }
    if (tools.onOperator) {
        tools.onOperator(operatorIndex);
    }
}

double TensorProgram::run(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Kept* kept)
{
    const bool training = m_plan.task == Task::Train;
    const Arena::Scope scope(*m_arena);
    const c10::AutoGradMode records(training && !ownKernels());
    m_changed = m_changed || (training && kept == nullptr);
    const Mode whenTraining = kept != nullptr ? Mode::Check : Mode::Learn;
    at::Tensor output = forward(runner, features, tools, training ? whenTraining : Mode::Predict, kept);
    if (!training) {
        m_arena->wait();
        return 0;
    }
    begin(tools, m_index.loss());
    Loss loss = runner.loss(std::exchange(output, {}));
    const Tensors gradients = ownKernels() ? backward(runner, std::move(loss.ofOutput), tools, whenTraining, kept)
                                           : backpropagate(loss.recorded, m_state.parameters);
    if (kept != nullptr) {
        kept->parameterGradients = gradients;
    } else {
        begin(tools, m_index.update());
        const c10::AutoGradMode updates(false);
        ++m_state.step;
        runner.update(m_state, gradients);
    }
    m_arena->wait();
    return ownKernels() ? loss.value : loss.recorded.item<double>();
}

Tensors TensorProgram::backward(StepRunner& runner, at::Tensor ofOutput, const PassTools& tools, Mode mode, Kept* kept)
{
    Tensors ofValues(m_plan.steps.size());
    ofValues.push_back(std::move(ofOutput));
    Tensors ofParameters(m_parameters.size());
    for (std::size_t value = m_plan.steps.size(); value > 0; --value) {
        const Step& step = m_plan.steps[value - 1];
        const at::Tensor gradient = std::exchange(ofValues[value], {});
        if (!step.needsBackward) {
            continue;
        }
        begin(tools, m_index.backward(step));
        if (kept != nullptr) {
            kept->gradients[value] = gradient;
        }
        StepInputs found = step.kind == OperatorKind::Dropout && mode != Mode::Learn ? StepInputs{.input = gradient}
                                                                                     : runner.backward(step, gradient);
        for (const auto& [read, part] : {std::pair(step.input, &found.input), std::pair(step.other, &found.other),
                                         std::pair(step.third, &found.third), std::pair(step.addend, &found.addend)}) {
            if (read > 0 && m_plan.steps[read - 1].needsBackward) {
                runner.accumulate(ofValues[read], *part);
            }
        }
        for (const auto& [parameter, part] :
             {std::pair(step.weight, &found.weight), std::pair(step.bias, &found.bias)}) {
            if (parameter != none) {
                ofParameters[parameter] = *part;
            }
        }
    }
    // What is left is the parameters that are trained.
    std::erase_if(ofParameters, std::not_fn(&at::Tensor::defined));
    return ofParameters;
}

at::Tensor TensorProgram::runStep(StepRunner& runner, const Step& step, const Tensors& values, Mode mode) const
{
    const auto item = [](const Tensors& tensors, int index) { return index == none ? at::Tensor() : tensors[index]; };
    if (step.kind == OperatorKind::Dropout && mode != Mode::Learn) {
        return values[step.input].alias();
    }
    const bool remembers = step.kind == OperatorKind::BatchNorm;
    return runner.run(step, {item(values, step.input), item(values, step.other), item(values, step.third),
                             item(m_parameters, step.weight), item(m_parameters, step.bias), item(values, step.addend),
                             item(m_parameters, remembers ? step.weight + 1 : none),
                             item(m_parameters, remembers ? step.weight + 2 : none)});
}

at::Tensor TensorProgram::forward(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Mode mode,
                                  Kept* kept)
{
    runner.beginPass(tools, mode);
    Tensors values{features};
    for (const Step& step : m_plan.steps) {
        begin(tools, m_index.forward(step));
        const std::size_t value = values.size();
        values.push_back(runStep(runner, step, values, mode));
        if (kept != nullptr) {
            kept->values[value] = values.back().detach();
        }
        if (step.needsBackward && mode != Mode::Predict && !ownKernels()) {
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

const float* TensorProgram::numbersIn(at::Tensor& tensor)
{
    return tensor.defined() ? (tensor = onHost(tensor.detach())).data_ptr<float>() : nullptr;
}

Evidence TensorProgram::evidenceOf(StepRunner& runner, const at::Tensor& features, const Cancellation& cancellation,
                                   const std::shared_ptr<Kept>& kept)
{
    // bfloat16 keeps eight bits of one factor and TF32 eleven of both, and a sum may cancel.
    const double forTiles = m_tuning.tiling.leastFill && m_variant.backend().onGpu ? 0.01 : 0;
    rewind();
    kept->values.resize(m_plan.steps.size() + 1);
    kept->gradients.resize(m_plan.steps.size() + 1);
    kept->values.front() = features;
    const std::vector<const float*> noneHeld(m_problem->model.operators.size());
    Evidence evidence{.values = noneHeld,
                      .allowance = m_tuning.walk.bfloat16 ? 0.02 : forTiles,
                      .gradients = noneHeld,
                      .loss = run(runner, features, {.cancellation = &cancellation}, kept.get()),
                      .owner = kept};
    // Inference has no step for a final dropout.
    evidence.values.back() = numbersIn(kept->values.back());
    auto gradient = kept->parameterGradients.begin();
    for (const ParameterShape& shape : m_problem->model.parameters) {
        evidence.parameterGradients.push_back(shape.trained() && m_plan.task == Task::Train ? numbersIn(*gradient++)
                                                                                            : nullptr);
    }
    return evidence;
}

void TensorProgram::describeOperators(const std::map<int, Work>& work, Run& run) const
{
    run.operators = m_index.records(m_plan);
    const auto note = [](Readings& readings, const Work& part) {
        readings.set(metric::flops, part.flops);
        readings.set(metric::leastBytes, part.leastBytes);
    };
    Work total;
    for (const auto& [index, part] : work) {
        note(run.operators[index].metrics, part);
        total = total + part;
    }
    note(run.metrics, total);
    if (m_arena->place() != Place::Host) {
        run.metrics.set(metric::uploadedBytes, static_cast<double>(m_arena->uploaded.bytes));
        run.metrics.set(metric::uploadTime, m_arena->uploaded.milliseconds);
    } else if (ownKernels()) {
        run.instructionSet = findInstructionSet(m_tuning.instructionSet).name;
    }
    if ((m_tuning.walk != Walk() || m_tuning.tiling.leastFill) &&
        std::ranges::none_of(m_plan.steps, &Step::sumsNeighbours)) {
        run.notes.emplace_back("Tiles, blocks, layout, id width and precision act on sums and means of neighbours, and "
                               "this model has none.");
    }
    if (m_tuning.maxK > 0 && std::ranges::count(m_plan.steps, OperatorKind::MaxK, &Step::kind) == 0) {
        run.notes.emplace_back("MaxK replaces ReLUs on nodes, and this model has none.");
    }
}

} // namespace gnnscope
