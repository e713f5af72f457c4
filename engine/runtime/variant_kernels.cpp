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
    std::vector<AdamUpdate> updates;
    updates.reserve(gradients.size());
    for (std::size_t index = 0; index < gradients.size(); ++index) {
        updates.push_back({{state.parameters[index].data(), state.means[index].data(), state.meanSquares[index].data(),
                            gradients[index].count()},
                           gradients[index].data()});
    }
    kernels->adamStep({problem.learningRate, problem.weightDecay}, updates, state.step);
}

} // namespace gnnscope
