#include "engine/distributed/rank/rank_program.h"

namespace gnnscope {

void RankProgram::addUpGradients(Executor::Gradients& gradients) const
{
    const Communicator::InPhase reducing(communicator(), RankPhase::AllReduce);
    std::int64_t count = 1;
    for (const Buffer& gradient : gradients.ofParameters) {
        count += gradient.count();
    }
    const Buffer all = device().allocate(count, 1);
    all.data()[0] = *gradients.loss.value.data();
    std::int64_t next = 1;
    for (Buffer& gradient : gradients.ofParameters) {
        std::copy_n(gradient.data(), gradient.count(), all.data() + next);
        gradient = all.part(next, gradient.rows(), gradient.columns());
        next += gradient.count();
    }
    communicator().addUp({all.data(), static_cast<std::size_t>(count)});
    *gradients.loss.value.data() = all.data()[0];
}

} // namespace gnnscope
