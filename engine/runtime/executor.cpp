#include "engine/runtime/executor.h"

#include <utility>

namespace gnnscope {

Executor::Executor(const Problem& problem, Plan plan, Device& device)
    : m_problem(problem),
      m_device(device),
      m_plan(std::move(plan)),
      m_index(problem),
      m_lastReader(m_plan.steps.size() + 1),
      m_parameters(problem, device)
{
    for (const Step& step : m_plan.steps) {
        for (const int read : step.reads()) {
            if (read != none) {
                m_lastReader[read] = &step;
            }
        }
    }
}

Executor::Gradients Executor::gradients(StepRunner& runner, Buffer output, const PassTools& tools, Mode mode,
                                        Kept* kept)
{
    tools.begin(m_index.loss());
    Gradients result{.loss = runner.loss(std::exchange(output, {}))};
    if (Autograd* autograd = runner.autograd()) {
        result.ofParameters = autograd->gradients(result.loss.recorded, m_parameters.trained());
    } else {
        result.ofParameters = backward(runner, std::move(result.loss.ofOutput), tools, mode, kept);
    }
    return result;
}

void Executor::update(StepRunner& runner, const Buffers& gradients, const PassTools& tools)
{
    tools.begin(m_index.update());
    runner.update(m_parameters.nextStep(), gradients);
}

Buffers Executor::backward(StepRunner& runner, Buffer ofOutput, const PassTools& tools, Mode mode, Kept* kept)
{
    Buffers ofValues(m_plan.steps.size());
    ofValues.push_back(std::move(ofOutput));
    Buffers ofParameters(m_parameters.all().size());
    for (std::size_t value = m_plan.steps.size(); value > 0; --value) {
        const Step& step = m_plan.steps[value - 1];
        const Buffer gradient = std::exchange(ofValues[value], {});
        if (!step.needsBackward) {
            continue;
        }
        tools.begin(m_index.backward(step));
        if (kept != nullptr) {
            kept->gradients[value] = gradient;
        }
        StepGradients found = step.kind == OperatorKind::Dropout && mode != Mode::Learn
                                  ? StepGradients{.input = gradient}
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
    std::erase_if(ofParameters, std::not_fn(&Buffer::defined));
    return ofParameters;
}

Buffer Executor::runStep(StepRunner& runner, const Step& step, const Buffers& values, Mode mode,
                         const Buffer& witness) const
{
    const auto item = [](const Buffers& buffers, int index) { return index == none ? Buffer() : buffers[index]; };
    if (step.kind == OperatorKind::Dropout && mode != Mode::Learn) {
        // A Buffer of its own, so that autograd tells its gradient from that of the input.
        return values[step.input].slice(0, values[step.input].rows());
    }
    const bool remembers = step.kind == OperatorKind::BatchNorm;
    return runner.run(step, {item(values, step.input), item(values, step.other), item(values, step.third),
                             item(m_parameters.all(), step.weight), item(m_parameters.all(), step.bias),
                             item(values, step.addend), item(m_parameters.all(), remembers ? step.weight + 1 : none),
                             item(m_parameters.all(), remembers ? step.weight + 2 : none), witness});
}

Buffer Executor::forward(StepRunner& runner, const Buffer& features, const PassTools& tools, Mode mode, Kept* kept)
{
    runner.beginPass(tools, mode);
    Buffers values{features};
    for (const Step& step : m_plan.steps) {
        if (!step.fusedBefore) {
            tools.begin(m_index.forward(step));
        }
        const std::size_t value = values.size();
        // Without a witness, the check of one row would have to work out its neighbours' neighbours.
        const Buffer witness =
            kept != nullptr && step.transient ? m_device.allocate(m_problem.rowsOf(step), step.width) : Buffer();
        values.push_back(runStep(runner, step, values, mode, witness));
        if (kept != nullptr) {
            kept->values[value] = step.transient ? witness : values.back();
        }
        if (step.needsBackward && mode != Mode::Predict && runner.autograd() != nullptr) {
            runner.autograd()->watch(values.back(),
                                     [&tools, kept, value, index = m_index.backward(step)](const Buffer& gradient) {
                                         tools.begin(index);
                                         if (kept != nullptr) {
                                             kept->gradients[value] = gradient;
                                         }
                                     });
        }
        for (const int read : step.reads()) {
            if (read != none && m_lastReader[read] == &step) {
                values[read] = {};
            }
        }
    }
    return values.back();
}

} // namespace gnnscope
