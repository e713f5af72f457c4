#pragma once

#include "engine/memory/arena.h"
#include "engine/memory/device.h"
#include "engine/plan/problem.h"

namespace gnnscope {

/// Of the parameters that training changes.
struct TrainingState {
    Buffers parameters;
    Buffers means;
    Buffers meanSquares;
    std::int64_t step = 0;
};

/// A model's weights on a device, with Adam's moments in training.
class Parameters {
public:
    Parameters(const Problem& problem, Device& device);

    const Buffers& all() const { return m_all; }
    const Buffers& trained() const { return m_state.parameters; }
    /// For the update that follows.
    const TrainingState& nextStep();
    /// Batch norm's statistics change before any update does.
    void noteChange() { m_changed = true; }

    /// Back to the problem's own.
    void rewind();
    Weights values() const;

private:
    const Problem& m_problem;
    Device& m_device;
    Buffers m_all;
    TrainingState m_state;
    bool m_changed = false;
};

} // namespace gnnscope
