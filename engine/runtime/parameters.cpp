#include "engine/runtime/parameters.h"

#include "engine/memory/device.h"
#include "support/errors.h"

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

TrainingSnapshot Parameters::snapshot() const
{
    TrainingSnapshot snapshot{.weights = values(), .steps = m_state.step};
    std::ranges::transform(m_state.means, std::back_inserter(snapshot.means), &Buffer::toVector);
    std::ranges::transform(m_state.meanSquares, std::back_inserter(snapshot.meanSquares), &Buffer::toVector);
    return snapshot;
}

void Parameters::restore(const TrainingSnapshot& snapshot)
{
    const auto overwrite = [this](const Buffers& buffers, const Weights& saved) {
        const auto fits = [](const Buffer& buffer, const std::vector<float>& numbers) {
            return buffer.count() == std::ssize(numbers);
        };
        if (!std::ranges::equal(buffers, saved, fits)) {
            throw InputError("the checkpoint's weights do not fit the model");
        }
        for (std::size_t index = 0; index < buffers.size(); ++index) {
            m_device.overwrite(buffers[index], saved[index]);
        }
    };
    m_changed = true;
    m_state.step = snapshot.steps;
    overwrite(m_all, snapshot.weights);
    if (!snapshot.means.empty()) {
        overwrite(m_state.means, snapshot.means);
        overwrite(m_state.meanSquares, snapshot.meanSquares);
    }
}

Weights Parameters::values() const
{
    Weights all;
    std::ranges::transform(m_all, std::back_inserter(all), &Buffer::toVector);
    return all;
}

} // namespace gnnscope
