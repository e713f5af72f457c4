#include "engine/runtime/variant_kernels.h"

namespace gnnscope {
namespace {

KernelContext contextFor(const Tuning& tuning, int threads)
{
    return {.instructions = findInstructionSet(tuning.instructionSet),
            .threads = threads,
            .balance = tuning.balance,
            .prefetchLines = tuning.prefetchLines};
}

} // namespace

Kernels kernelsFor(Device& device, const Tuning& tuning, int threads)
{
    return {device, contextFor(tuning, threads)};
}

void attach(const PassTools& tools, Kernels& kernels)
{
    kernels.cpu.context.spans = tools.spans;
    kernels.cpu.context.simulator = tools.simulator;
    kernels.cpu.context.cuts = tools.cuts;
}

void adamStep(Kernels& kernels, const Problem& problem, const TrainingState& state, const Buffers& gradients)
{
    for (std::size_t index = 0; index < gradients.size(); ++index) {
        kernels->adamStep({problem.learningRate, problem.weightDecay},
                          {state.parameters[index].data(), state.means[index].data(), state.meanSquares[index].data(),
                           gradients[index].count()},
                          gradients[index].data(), state.step);
    }
}

} // namespace gnnscope
