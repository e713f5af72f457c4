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

/// All that the next training step depends on, on the host.
struct TrainingSnapshot {
    Weights weights;
    Weights means; ///< of the trained parameters
    Weights meanSquares;
    std::int64_t steps = 0;
    std::uint64_t draws = 0; ///< the state of what seeds dropout and sampling
};

/// A model's weights on a device, with Adam's moments in training.
class Parameters {
public:
    Parameters(const Problem& problem, Device& device);

    const Buffers& all() const { return m_all; }
    const Buffers& trained() const { return m_state.parameters; }
    /// For the update that follows.
    const TrainingState& nextStep();
    std::int64_t stepsTaken() const { return m_state.step; }
    /// Batch norm's statistics change before any update does.
    void noteChange() { m_changed = true; }

    /// Back to the problem's own.
    void rewind();
    Weights values() const;
    TrainingSnapshot snapshot() const;
    /// It leaves the moments alone if the snapshot has none. Throws InputError if that is of another model.
    void restore(const TrainingSnapshot& snapshot);

private:
    const Problem& m_problem;
    Device& m_device;
    Buffers m_all;
    TrainingState m_state;
    bool m_changed = false;
};

} // namespace gnnscope
