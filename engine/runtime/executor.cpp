#include "engine/runtime/executor.h"

#include <utility>

namespace gnnscope {

Executor::Executor(const Problem& problem, Plan plan, Device& device)
    : m_problem(problem),
      m_device(device),
      m_plan(std::move(plan)),
      m_index(problem.model, m_plan.task, problem.batching.has_value()),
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

Executor::Gradients Executor::gradients(StepRunner& runner, Buffer output, const PassTools& tools, Kept* kept)
{
    tools.begin(m_index.loss());
    const std::span<const Buffer> decoder = std::span(m_parameters.all()).last(m_problem.objective.links.parameters);
    runner.setDecoder(decoder);
    Gradients result{.loss = runner.loss(std::exchange(output, {}))};
    if (Autograd* autograd = runner.autograd()) {
        result.ofParameters = autograd->gradients(result.loss.value, m_parameters.trained());
    } else {
        result.ofParameters = backward(runner, std::move(result.loss.ofOutput), tools, kept);
        std::ranges::copy_backward(std::exchange(result.loss.ofDecoder, {}), result.ofParameters.end());
    }
    return result;
}

void Executor::update(StepRunner& runner, const Buffers& gradients, const PassTools& tools)
{
    tools.begin(m_index.update());
    runner.update(m_parameters.nextStep(), gradients);
}

void Executor::endPass()
{
    m_weights = {};
    m_regionPasses.clear();
}

Buffers Executor::backward(StepRunner& runner, Buffer ofOutput, const PassTools& tools, Kept* kept)
{
    Buffers ofValues(m_plan.steps.size());
    ofValues.push_back(std::move(ofOutput));
    Buffers ofParameters(m_weights.all().size());
    Kernels& kernels = *runner.kernels();
    for (std::size_t value = m_plan.steps.size(); value > 0; --value) {
        const Step& step = m_plan.steps[value - 1];
        if (step.region != none) {
            runRegionBackward(kernels, step.region, ofValues, ofParameters, tools, kept);
            continue;
        }
        const Buffer gradient = std::exchange(ofValues[value], {});
        if (!step.needsBackward) {
            continue;
        }
        tools.begin(m_index.backward(step));
        if (kept != nullptr) {
            kept->gradients[value] = gradient;
        }
        passOn(kernels, step, runner.backward(step, gradient), ofValues, ofParameters);
    }
    m_weights.passOnGradients(kernels, ofParameters);

    Buffers ofTrained;
    for (std::size_t index = 0; index < ofParameters.size(); ++index) {
        const ParameterShape& shape = m_problem.model.parameters[index];
        if (ofParameters[index].defined()) {
            ofTrained.push_back(ofParameters[index]);
        } else if (shape.trained()) {
            // The output does not depend on it.
            ofTrained.push_back(kernels.zeros(shape.rows, shape.columns));
        }
    }
    return ofTrained;
}

void Executor::runRegionBackward(Kernels& kernels, int number, Buffers& ofValues, Buffers& ofParameters,
                                 const PassTools& tools, Kept* kept)
{
    auto pass = m_regionPasses.extract(number);
    if (pass.empty()) {
        return;
    }
    const Region& region = m_plan.regions[number];
    tools.begin(m_index.backward(m_plan.steps[region.first - 1]));
    if (kept != nullptr) {
        std::copy(&ofValues[region.first], &ofValues[region.last] + 1, &kept->gradients[region.first]);
        // What the region itself reads has only a part of its gradient so far.
        for (int value = region.first; value <= region.last; ++value) {
            for (const int read : m_plan.steps[value - 1].reads()) {
                kept->gradients[read] = {};
            }
        }
    }
    RegionPass::Gradients found = std::visit([&](auto& own) { return own.backward(ofValues); }, pass.mapped());
    for (auto& [value, gradient] : found.ofValues) {
        kernels.accumulate(ofValues[value], gradient);
    }
    for (auto& [parameter, gradient] : found.ofParameters) {
        kernels.accumulate(ofParameters[parameter], gradient);
    }
    if (kept != nullptr) {
        kept->choices.insert(found.choices.begin(), found.choices.end());
    }
}

void Executor::passOn(Kernels& kernels, const Step& step, StepGradients found, Buffers& ofValues,
                      Buffers& ofParameters) const
{
    const auto toValue = [&](int value, Buffer& gradient) {
        if (value > 0 && m_plan.steps[value - 1].needsBackward) {
            gradient = kernels.converted(std::move(gradient), m_plan.formatOf(value));
            kernels.accumulate(ofValues[value], gradient);
        }
    };
    const auto toParameter = [&](int parameter, Buffer& gradient) {
        if (parameter != none) {
            kernels.accumulate(ofParameters[parameter], gradient);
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
                      .weight = item(m_weights.all(), step.weight),
                      .bias = item(m_weights.all(), step.bias),
                      .addend = item(values, step.addend),
                      .witness = witness};
    for (const int parameter : step.moreParameters) {
        inputs.moreParameters.push_back(item(m_weights.all(), parameter));
    }
    for (const Step::Part& part : step.parts) {
        inputs.parts.push_back(item(values, part.value));
    }
    return runner.run(step, inputs);
}

void Executor::runAlone(StepRunner& runner, int value, Buffers& values, const PassTools& tools, Mode mode,
                        Kept* kept) const
{
    const Step& step = m_plan.steps[value - 1];
    // Without a witness, the check of one row would have to work out its neighbours' neighbours.
    const Buffer witness = kept != nullptr && step.transient
                               ? m_device.allocateAs(step.format, m_problem.rowsOf(step), step.width)
                               : Buffer();
    values[value] = runStep(runner, step, values, mode, witness);
    if (kept != nullptr) {
        kept->values[value] = step.transient ? witness : values[value];
    }
    const bool watched = mode != Mode::Predict && runner.autograd() != nullptr && (tools.onOperator || kept != nullptr);
    if (watched && step.needsBackward) {
        runner.autograd()->watch(values[value],
                                 [&tools, kept, value, index = m_index.backward(step)](const Buffer& gradient) {
                                     tools.begin(index);
                                     if (kept != nullptr) {
                                         kept->gradients[value] = gradient;
                                     }
                                 });
    }
}

void Executor::runRegion(StepRunner& runner, int number, Buffers& values, Mode mode, Kept* kept)
{
    const Region& region = m_plan.regions[number];
    const Step& first = m_plan.steps[region.first - 1];
    const RegionSite site = runner.siteOf(first, values[first.input]);
    const RegionUse use{.mode = mode,
                        .bySource = site.bySource.offsets != nullptr,
                        .showsChoices = kept != nullptr && !first.isGrouped()};
    if (!m_programs.contains({number, use})) {
        m_programs.emplace(std::pair(number, use),
                           compileRegion(m_plan.steps, region, m_problem.model.sizes.features, use));
    }
    const RegionProgram& program = m_programs.at({number, use});
    const auto runAndKeep = [&](auto pass) {
        pass.forward(values, m_weights.all());
        if (!program.ofOutputs.empty()) {
            m_regionPasses.emplace(number, std::move(pass));
        }
    };
    if (first.isGrouped()) {
        runAndKeep(GroupedPass(first, program, *runner.kernels(), site, m_problem.model.sizes.typeCount(first.per)));
    } else {
        runAndKeep(RegionPass(program, *runner.kernels(), site, m_dropoutSeed));
    }
    if (kept != nullptr) {
        std::copy(&values[region.first], &values[region.last] + 1, &kept->values[region.first]);
    }
}

Buffer Executor::forward(StepRunner& runner, const Buffer& features, const PassTools& tools, Mode mode, Kept* kept)
{
    runner.beginPass(tools, mode);
    m_weights = PassWeights(m_parameters.all(), m_plan.derived, m_maps);
    m_dropoutSeed = mode == Mode::Learn ? runner.nextDropoutSeed() : 0;
    m_regionPasses.clear();
    Buffers values(m_plan.steps.size() + 1);
    values.front() = features;
    for (int value = 1; value < std::ssize(values);) {
        const Step& first = m_plan.steps[value - 1];
        const int last = first.region != none ? m_plan.regions[first.region].last : value;
        const std::span<const Step> steps(&first, last - value + 1);
        if (!first.fusedBefore) {
            tools.begin(m_index.forward(first));
        }
        for (const Step& step : steps) {
            m_weights.prepare(runner, step);
        }
        if (first.region != none) {
            runRegion(runner, first.region, values, mode, kept);
        } else {
            runAlone(runner, value, values, tools, mode, kept);
        }
        for (const Step& step : steps) {
            for (const int read : step.reads()) {
                if (m_lastReader[read] == &step) {
                    values[read] = {};
                }
            }
        }
        value = last + 1;
    }
    m_written.clear();
    for (const int value : m_plan.written) {
        m_written.push_back(values[value]);
    }
    return values.back();
}

} // namespace gnnscope
