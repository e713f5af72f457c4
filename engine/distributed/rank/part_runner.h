#pragma once

#include "engine/distributed/rank/overlapped_sum.h"
#include "engine/distributed/rank/shared_link_loss.h"
#include "engine/distributed/rank/shared_readout.h"
#include "engine/runtime/label_loss.h"

namespace gnnscope {

/// Runs a plan on one rank's part. It carries out the steps that need the other ranks, and leaves the rest to the
/// runner of our own kernels.
class PartRunner final : public StepRunner, private RankTotals {
public:
    /// All that these refer to must outlive it.
    PartRunner(const PreparedInputs& inputs, Communicator& communicator, const RankPart& part,
               const Ownership& ownership);

    /// The plan's value 0. Undefined if it is only read as a sparse matrix.
    const Buffer& features() const { return m_features; }
    Halo& halo() { return m_halo; }
    /// For a check: training steps then neither sample the halo nor use a stale one.
    void setExact(bool exact) { m_exact = exact; }
    void setLabels(const Objective& objective);

    void beginPass(const PassTools& tools, Mode mode) override;
    Buffer run(const Step& step, const StepInputs& inputs) override;
    StepGradients backward(const Step& step, const Buffer& gradient) override;
    RegionSite siteOf(const Step& step, const Buffer& input) override;

    void setPairs(const Pairs& pairs) override;
    void setDecoder(std::span<const Buffer> parameters) override
    {
        m_decoder.assign(parameters.begin(), parameters.end());
    }
    Loss loss(const Buffer& output) override
    {
        return m_linkLoss ? m_linkLoss->of(output, m_decoder) : m_labelLoss->of(output);
    }
    void update(const TrainingState& state, const Buffers& gradients) override { m_local->update(state, gradients); }

    Kernels* kernels() override { return m_local->kernels(); }
    std::uint32_t nextDropoutSeed() override { return m_local->nextDropoutSeed(); }
    Random* dropoutSeeds() override { return m_local->dropoutSeeds(); }

private:
    int size() const override { return m_communicator.size(); }
    double total(double own) override { return m_communicator.total(own); }
    void addUp(std::span<float> numbers) override { m_communicator.addUp(numbers); }

    void storeFeatures(const Plan& plan);
    Buffer withHalo(const Step& step, const Buffer& own);
    Buffer withoutHalo(const Step& step, const Buffer& gradient);
    StepCall callOfOverlapped(const Step& step);

    const Problem& m_problem;
    const Tuning& m_tuning;
    Communicator& m_communicator;
    const Ownership& m_ownership;
    std::int64_t m_ownNodes;
    std::unique_ptr<StepRunner> m_local;
    Kernels& m_kernels;
    Halo m_halo;
    Buffer m_features;
    Buffer m_featuresWithHalo; ///< of which those are the first rows, if edges read them
    std::map<std::pair<const Step*, Direction>, OverlappedSum> m_sums;
    std::unique_ptr<SharedReadout> m_readout;
    std::map<Domain, Buffer> m_dropoutKeys;
    std::unique_ptr<LabelLoss> m_labelLoss;
    std::unique_ptr<SharedLinkLoss> m_linkLoss;
    Buffers m_decoder;
    bool m_exact = false;

    // Of the pass under way.
    Mode m_mode = Mode::Predict;
    std::map<const Step*, Saved> m_saved;
};

} // namespace gnnscope
