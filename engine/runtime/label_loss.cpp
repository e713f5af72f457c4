#include "engine/runtime/label_loss.h"

namespace gnnscope {

LabelLoss::LabelLoss(Kernels& kernels, const Objective& objective, std::span<const int> classes,
                     const FloatTable& targets)
    : m_kernels(kernels),
      m_kind(objective.kind),
      m_terms(objective.lossTerms()),
      m_classes(kernels.device.store<int>(classes)),
      m_targets(kernels.device.store<float>(targets.values)),
      m_rowWeights(objective.rowWeights.empty() ? Buffer() : kernels.device.store<float>(objective.rowWeights))
{
}

Loss LabelLoss::of(const Buffer& output)
{
    Loss loss{.value = m_kernels.device.allocate(1, 1), .ofOutput = m_kernels.device.allocateLike(output)};
    if (m_kind == Objective::Kind::Classes) {
        m_kernels->crossEntropy(in(output), m_classes.as<int>(), m_terms, out(loss.ofOutput), m_rowWeights.data(),
                                loss.value.data());
    } else {
        m_kernels->targetLoss(m_kind == Objective::Kind::Flags ? TargetLoss::Binary : TargetLoss::Squared, in(output),
                              m_targets.data(), m_terms, out(loss.ofOutput), m_rowWeights.data(), loss.value.data());
    }
    return loss;
}

} // namespace gnnscope
