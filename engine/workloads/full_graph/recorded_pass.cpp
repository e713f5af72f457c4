#include "engine/workloads/full_graph/recorded_pass.h"

#include <utility>

namespace gnnscope {

RecordedPass::RecordedPass(Device& device, Executor& executor, StepRunner& runner, std::function<Loss()> launch)
    : m_device(device), m_executor(executor), m_runner(runner), m_launch(std::move(launch))
{
}

void RecordedPass::forget()
{
    m_recording.reset();
    m_loss = {};
    m_hasRun = false;
}

Loss RecordedPass::launchInDevice()
{
    const auto scope = m_device.enter();
    Loss loss = m_launch();
    m_executor.endPass();
    return loss;
}

void RecordedPass::replay()
{
    std::vector<std::uint32_t> seeds(m_recording->seedCount());
    std::ranges::generate(seeds, [this] { return m_runner.nextDropoutSeed(); });
    m_recording->replay(seeds, m_executor.parameters().stepsTaken());
}

double RecordedPass::run()
{
    m_executor.endPass();
    if (m_recording && !std::ranges::includes(m_device.arena().unusedBlocks(), m_blocks)) {
        forget();
    }
    if (m_recording) {
        if (m_executor.plan().task == Task::Train) {
            m_executor.parameters().nextStep();
        }
        replay();
    } else if (std::exchange(m_hasRun, true)) {
        const auto scope = m_device.enter();
        m_loss = {};
        m_recording = m_device.ownGpu()->record([this] { m_loss = launchInDevice(); });
        m_blocks = m_device.arena().unusedBlocks();
        replay();
    } else {
        m_loss = launchInDevice();
    }
    m_device.wait();
    return m_loss.read();
}

} // namespace gnnscope
