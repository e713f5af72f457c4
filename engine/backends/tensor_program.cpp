#include "engine/backends/tensor_program.h"

#include "engine/backends/autograd.h"

#include <c10/core/GradMode.h>

namespace gnnscope {

TensorProgram::TensorProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
    : ArenaProgram(std::move(shared), chosen),
      m_plan(makePlan(problem(), chosen)),
      m_index(problem()),
      m_lastReader(m_plan.steps.size() + 1),
      m_parameters(problem(), arena(), !ownKernels())
{
    for (const Step& step : m_plan.steps) {
        for (const int read : step.reads()) {
            if (read != none) {
                m_lastReader[read] = &step;
            }
        }
    }
}

double TensorProgram::run(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Kept* kept,
                          TimedPass* timed)
{
    const bool training = m_plan.task == Task::Train;
    const Arena::Scope scope(arena());
    const SubnormalsAsZeroInTeam flushing(libraryThreads());
    const c10::AutoGradMode records(training && !ownKernels());
    if (training && kept == nullptr) {
        m_parameters.noteChange();
    }
    const auto drops = [](const Step& step) { return step.dropRate > 0; };
    const bool checks = kept != nullptr || (timed != nullptr && std::ranges::any_of(m_plan.steps, drops));
    const Mode whenTraining = checks ? Mode::Check : Mode::Learn;
    at::Tensor output = forward(runner, features, tools, training ? whenTraining : Mode::Predict, kept);
    if (timed != nullptr) {
        timed->output = copyOf(output);
    }
    if (!training) {
        arena().wait();
        return 0;
    }
    tools.begin(m_index.loss());
    Loss loss = runner.loss(std::exchange(output, {}));
    const Tensors gradients = ownKernels() ? backward(runner, std::move(loss.ofOutput), tools, whenTraining, kept)
                                           : backpropagate(loss.recorded, m_parameters.trained());
    if (timed != nullptr) {
        timed->gradients = byParameter(gradients);
    }
    if (kept != nullptr) {
        kept->parameterGradients = gradients;
    } else {
        tools.begin(m_index.update());
        const c10::AutoGradMode updates(false);
        runner.update(m_parameters.nextStep(), gradients);
    }
    arena().wait();
    return ownKernels() ? loss.value : loss.recorded.item<double>();
}

Weights TensorProgram::byParameter(const Tensors& gradients) const
{
    Weights all;
    auto gradient = gradients.begin();
    for (const ParameterShape& shape : problem().model.parameters) {
        all.push_back(shape.trained() ? copyOf(*gradient++) : std::vector<float>());
    }
    return all;
}

Tensors TensorProgram::backward(StepRunner& runner, at::Tensor ofOutput, const PassTools& tools, Mode mode, Kept* kept)
{
    Tensors ofValues(m_plan.steps.size());
    ofValues.push_back(std::move(ofOutput));
    Tensors ofParameters(m_parameters.all().size());
    for (std::size_t value = m_plan.steps.size(); value > 0; --value) {
        const Step& step = m_plan.steps[value - 1];
        const at::Tensor gradient = std::exchange(ofValues[value], {});
        if (!step.needsBackward) {
            continue;
        }
        tools.begin(m_index.backward(step));
        if (kept != nullptr) {
            kept->gradients[value] = gradient;
        }
        StepInputs found = step.kind == OperatorKind::Dropout && mode != Mode::Learn
                               ? StepInputs{.input = gradient}
                               : runner.backward(step, gradient, ofValues[step.input]);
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

at::Tensor TensorProgram::runStep(StepRunner& runner, const Step& step, const Tensors& values, Mode mode,
                                  const at::Tensor& witness) const
{
    const auto item = [](const Tensors& tensors, int index) { return index == none ? at::Tensor() : tensors[index]; };
    if (step.kind == OperatorKind::Dropout && mode != Mode::Learn) {
        return values[step.input].alias();
    }
    const bool remembers = step.kind == OperatorKind::BatchNorm;
    return runner.run(step, {item(values, step.input), item(values, step.other), item(values, step.third),
                             item(m_parameters.all(), step.weight), item(m_parameters.all(), step.bias),
                             item(values, step.addend), item(m_parameters.all(), remembers ? step.weight + 1 : none),
                             item(m_parameters.all(), remembers ? step.weight + 2 : none), witness});
}

at::Tensor TensorProgram::forward(StepRunner& runner, const at::Tensor& features, const PassTools& tools, Mode mode,
                                  Kept* kept)
{
    runner.beginPass(tools, mode);
    Tensors values{features};
    for (const Step& step : m_plan.steps) {
        if (!step.fusedBefore) {
            tools.begin(m_index.forward(step));
        }
        const std::size_t value = values.size();
        // Without a witness, the check of one row would have to work out its neighbours' neighbours.
        const at::Tensor witness =
            kept != nullptr && step.transient ? newMatrix(problem().rowsOf(step), step.width) : at::Tensor();
        values.push_back(runStep(runner, step, values, mode, witness));
        if (kept != nullptr) {
            kept->values[value] = step.transient ? witness : values.back().detach();
        }
        if (step.needsBackward && mode != Mode::Predict && !ownKernels()) {
            // Autograd calls this when the result's gradient is whole, just before the step's backward pass.
            values.back().register_hook(
                [&tools, kept, value, index = m_index.backward(step)](const at::Tensor& gradient) {
                    tools.begin(index);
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
    const std::vector<const float*> noneHeld(problem().model.operators.size());
    Evidence evidence{
        .values = noneHeld, .habits = {.sumsColumnsInSequence = !ownKernels()}, .gradients = noneHeld, .owner = kept};
    // bfloat16 keeps eight bits of one factor, and TF32 eleven of both.
    if (tuning().walk.bfloat16) {
        evidence.allowance = 0.02;
        evidence.habits.unitOfMessages = 0x1p-8;
    } else if (tuning().tiling.leastFill && variant().backend().onGpu) {
        evidence.allowance = 0.01;
        evidence.habits.unitOfMessages = 0x1p-9;
    }

    // This one comes first, so that its buffers and the watched pass's are never needed at once.
    rewind();
    TimedPass timed;
    timed.loss = run(runner, features, {.cancellation = &cancellation}, nullptr, &timed);
    timed.updatedWeights = weights();
    evidence.timed = std::move(timed);

    rewind();
    kept->values.resize(m_plan.steps.size() + 1);
    kept->gradients.resize(m_plan.steps.size() + 1);
    kept->values.front() = features;
    evidence.loss = run(runner, features, {.cancellation = &cancellation, .cuts = &evidence.taskCuts}, kept.get());
    // Inference has no step for a final dropout.
    evidence.values.back() = numbersIn(kept->values.back());
    auto gradient = kept->parameterGradients.begin();
    for (const ParameterShape& shape : problem().model.parameters) {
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
        if (part.conventionalFlops > 0) {
            readings.set(metric::conventionalFlops, part.conventionalFlops);
        }
        readings.set(metric::leastBytes, part.leastBytes);
    };
    Work total;
    for (const auto& [index, part] : work) {
        note(run.operators[index].metrics, part);
        total = total + part;
    }
    note(run.metrics, total);
    describeDevice(run);
    if ((tuning().walk != Walk() || tuning().tiling.leastFill) &&
        std::ranges::none_of(m_plan.steps, &Step::sumsNeighbours)) {
        run.notes.emplace_back("Tiles, blocks, layout, id width and precision act on sums and means of neighbours, and "
                               "this model has none.");
    }
    if (tuning().maxK > 0 && std::ranges::count(m_plan.steps, OperatorKind::MaxK, &Step::kind) == 0) {
        run.notes.emplace_back("MaxK replaces ReLUs on nodes, and this model has none.");
    }
}

} // namespace gnnscope
