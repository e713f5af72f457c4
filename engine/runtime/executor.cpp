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
            m_lastReader[read] = &step;
        }
    }
    for (const int value : m_plan.written) {
        m_lastReader[value] = nullptr;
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
        // Only a time encoding has no input, and the features have no gradient.
        const Buffer& ofInput = ofValues[std::max(step.input, 0)];
        const bool idle = step.kind == OperatorKind::Dropout && mode != Mode::Learn;
        passOn(runner, step, idle ? StepGradients{.input = gradient} : runner.backward(step, gradient, ofInput),
               ofValues, ofParameters);
    }
    Buffers ofTrained;
    for (std::size_t index = 0; index < ofParameters.size(); ++index) {
        const ParameterShape& shape = m_problem.model.parameters[index];
        if (ofParameters[index].defined()) {
            ofTrained.push_back(ofParameters[index]);
        } else if (shape.trained()) {
            // The output does not depend on it.
            const std::vector<float> zeros(m_parameters.all()[index].count());
            ofTrained.push_back(m_device.copyIn(zeros, shape.rows, shape.columns));
        }
    }
    return ofTrained;
}

void Executor::passOn(StepRunner& runner, const Step& step, StepGradients found, Buffers& ofValues,
                      Buffers& ofParameters) const
{
    const auto toValue = [&](int value, Buffer& gradient) {
        if (value > 0 && m_plan.steps[value - 1].needsBackward) {
            runner.accumulate(ofValues[value], gradient);
        }
    };
    const auto toParameter = [&](int parameter, Buffer& gradient) {
        if (parameter != none) {
            runner.accumulate(ofParameters[parameter], gradient);
        }
    };
    toValue(step.input, found.input);
    toValue(step.other, found.other);
    toValue(step.third, found.third);
    toValue(step.addend, found.addend);
    for (std::size_t part = 0; part < found.parts.size(); ++part) {
        toValue(step.parts[part].value, found.parts[part]);
    }
    toParameter(step.weight, found.weight);
    toParameter(step.bias, found.bias);
    for (std::size_t index = 0; index < found.moreParameters.size(); ++index) {
        toParameter(step.moreParameters[index], found.moreParameters[index]);
    }
}

Buffer Executor::runStep(StepRunner& runner, const Step& step, const Buffers& values, Mode mode,
                         const Buffer& witness) const
{
    const auto item = [](const Buffers& buffers, int index) { return index == none ? Buffer() : buffers[index]; };
    if (step.kind == OperatorKind::Dropout && mode != Mode::Learn) {
        // A Buffer of its own, so that autograd tells its gradient from that of the input.
        return values[step.input].slice(0, values[step.input].rows());
    }
    StepInputs inputs{.input = item(values, step.input),
                      .other = item(values, step.other),
                      .third = item(values, step.third),
                      .weight = item(m_parameters.all(), step.weight),
                      .bias = item(m_parameters.all(), step.bias),
                      .addend = item(values, step.addend),
                      .witness = witness};
    for (const int parameter : step.moreParameters) {
        inputs.moreParameters.push_back(item(m_parameters.all(), parameter));
    }
    for (const Step::Part& part : step.parts) {
        inputs.parts.push_back(item(values, part.value));
    }
    return runner.run(step, inputs);
}

Buffer Executor::forward(StepRunner& runner, const Buffer& features, const PassTools& tools, Mode mode, Kept* kept)
{
    runner.beginPass(tools, mode);
    const bool watched = mode != Mode::Predict && runner.autograd() != nullptr && (tools.onOperator || kept != nullptr);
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
        if (watched && step.needsBackward) {
            runner.autograd()->watch(values.back(),
                                     [&tools, kept, value, index = m_index.backward(step)](const Buffer& gradient) {
                                         tools.begin(index);
                                         if (kept != nullptr) {
                                             kept->gradients[value] = gradient;
                                         }
                                     });
        }
        for (const int read : step.reads()) {
            if (m_lastReader[read] == &step) {
                values[read] = {};
            }
        }
    }
    m_written.clear();
    for (const int value : m_plan.written) {
        m_written.push_back(values[value]);
    }
    return values.back();
}

} // namespace gnnscope
