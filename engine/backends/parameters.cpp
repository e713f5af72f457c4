#include "engine/backends/parameters.h"

#include "engine/backends/tensors.h"

namespace gnnscope {

Parameters::Parameters(const Problem& problem, Arena& arena, bool forAutograd) : m_problem(problem)
{
    const Arena::Scope scope(arena);
    for (std::size_t index = 0; index < problem.weights.size(); ++index) {
        const ParameterShape& shape = problem.model.parameters[index];
        at::Tensor& tensor = m_all.emplace_back(toTensor<float>(problem.weights[index]));
        if (shape.role == ParameterShape::Role::Weight) {
            tensor = tensor.view({shape.rows, shape.columns}).detach();
        }
        if (problem.task == Task::Train && shape.trained()) {
            for (Tensors* moments : {&m_state.means, &m_state.meanSquares}) {
                moments->push_back(toTensor<float>(std::vector<float>(tensor.numel())).view(tensor.sizes()));
            }
            m_state.parameters.push_back(tensor.requires_grad_(forAutograd));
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
        overwrite(m_all[index], m_problem.weights[index]);
    }
    for (const Tensors* moments : {&m_state.means, &m_state.meanSquares}) {
        std::ranges::for_each(*moments,
                              [](const at::Tensor& each) { overwrite(each, std::vector<float>(each.numel())); });
    }
}

Weights Parameters::values() const
{
    Weights all;
    std::ranges::transform(m_all, std::back_inserter(all), copyOf);
    return all;
}

} // namespace gnnscope
