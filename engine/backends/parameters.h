#pragma once

#include "engine/backends/arena.h"
#include "engine/backends/step_runner.h"

namespace gnnscope {

/// A model's weights in a variant's arena, with Adam's moments in training.
class Parameters {
public:
    Parameters(const Problem& problem, Arena& arena, bool forAutograd);

    const Tensors& all() const { return m_all; }
    const Tensors& trained() const { return m_state.parameters; }
    /// For the update that follows.
    const TrainingState& nextStep();
    /// Batch norm's statistics change before any update does.
    void noteChange() { m_changed = true; }

    /// Back to the problem's own.
    void rewind();
    Weights values() const;

private:
    const Problem& m_problem;
    Tensors m_all;
    TrainingState m_state;
    bool m_changed = false;
};

} // namespace gnnscope
