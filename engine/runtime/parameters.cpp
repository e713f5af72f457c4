#include "engine/runtime/parameters.h"

#include "engine/memory/device.h"

namespace gnnscope {

Parameters::Parameters(const Problem& problem, Device& device) : m_problem(problem), m_device(device)
{
    const auto scope = device.enter();
    for (std::size_t index = 0; index < problem.weights.size(); ++index) {
        const ParameterShape& shape = problem.model.parameters[index];
        const bool trained = problem.task == Task::Train && shape.trained();
        m_all.push_back(device.parameter(problem.weights[index], shape, trained));
        if (trained) {
            const std::vector<float> zeros(problem.weights[index].size());
            m_state.parameters.push_back(m_all.back());
            m_state.means.push_back(device.parameter(zeros, shape, false));
            m_state.meanSquares.push_back(device.parameter(zeros, shape, false));
        }
    }
}

const TrainingState& Parameters::nextStep()
{
    m_changed = true;
    ++m_state.step;
    return m_state;
}

void Parameters::rewind()
{
    if (!std::exchange(m_changed, false)) {
        return;
    }
    m_state.step = 0;
    for (std::size_t index = 0; index < m_all.size(); ++index) {
        m_device.overwrite(m_all[index], m_problem.weights[index]);
    }
    for (const Buffers* moments : {&m_state.means, &m_state.meanSquares}) {
        for (const Buffer& moment : *moments) {
            m_device.overwrite(moment, std::vector<float>(moment.count()));
        }
    }
}

Weights Parameters::values() const
{
    Weights all;
    std::ranges::transform(m_all, std::back_inserter(all), &Buffer::toVector);
    return all;
}

} // namespace gnnscope
