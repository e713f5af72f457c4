#pragma once

#include "engine/runtime/executor.h"

namespace gnnscope {

/// The same pass again and again, as a CUDA graph. The first runs as usual and does what is needed only once. The
/// second is recorded, and from then on the recording is replayed.
class RecordedPass {
public:
    /// The device is a GPU of our own that reuses its buffers. `launch` starts the pass and does not wait for it.
    RecordedPass(Device& device, Executor& executor, StepRunner& runner, std::function<Loss()> launch);

    /// Returns the loss once the device has finished.
    double run();
    /// For when the pass will differ from the last.
    void forget();

private:
    Loss launchInDevice();
    void replay();

    Device& m_device;
    Executor& m_executor;
    StepRunner& m_runner;
    std::function<Loss()> m_launch;
    bool m_hasRun = false;
    std::unique_ptr<GpuRecording> m_recording;
    Loss m_loss;
    /// The recording works in these, so it holds only while nothing else has taken or freed one.
    std::vector<Arena::Block> m_blocks;
};

} // namespace gnnscope
