#pragma once

#include "engine/memory/device.h"
#include "engine/workloads/program.h"
#include "profiling/span_recorder.h"

#include <utility>

namespace gnnscope {

/// Gives every moment of a pass to one stage, which ends when the device has finished it. Our own GPU kernels wait only
/// once for each batch, so there the stage of computing has all of the device's time.
class StageClock {
public:
    explicit StageClock(const Device& device) : m_device(device) {}

    /// From the current stage.
    void move(double milliseconds, double Stages::* stage)
    {
        stages.*m_current -= milliseconds;
        stages.*stage += milliseconds;
    }

    void enter(double Stages::* stage)
    {
        if (m_device.ownGpu() == nullptr) {
            m_device.wait();
        }
        const double now = m_clock.milliseconds();
        stages.*std::exchange(m_current, stage) += now - std::exchange(m_enteredMs, now);
    }

    double milliseconds() const { return m_enteredMs; }

    Stages stages;

private:
    const Device& m_device;
    Stopwatch m_clock;
    double m_enteredMs = 0;
    double Stages::* m_current = &Stages::sampleMs;
};

} // namespace gnnscope
