#pragma once

#include "engine/plan/operator_index.h"
#include "engine/runtime/grouped_pass.h"
#include "engine/runtime/pass_weights.h"
#include "engine/runtime/region_pass.h"

#include <variant>

namespace gnnscope {

/// Walks a plan's steps with a model's weights, and frees each value after its last reader. The runner holds the
/// graph, so one executor serves a full graph, every sampled batch and every batch of events. The problem and the
/// device must outlive it.
class Executor {
public:
    /// All that a pass computes, for the check. Values and gradients are numbered as in the plan.
    struct Kept {
        Buffers values;
        Buffers gradients;
        Buffers parameterGradients;
        std::map<int, Buffer> choices; ///< by operator, as a RegionProgram gives them
    };

    struct Gradients {
        Loss loss;
        Buffers ofParameters; ///< of those that are trained
    };

    Executor(const Problem& problem, Plan plan, Device& device);

    const Plan& plan() const { return m_plan; }
    const OperatorIndex& index() const { return m_index; }
    Parameters& parameters() { return m_parameters; }

    // The three parts of a training step. Inference is the first alone.

    Buffer forward(StepRunner& runner, const Buffer& features, const PassTools& tools, Mode mode, Kept* kept = nullptr);
    Gradients gradients(StepRunner& runner, Buffer output, const PassTools& tools, Kept* kept = nullptr);
    void update(StepRunner& runner, const Buffers& gradients, const PassTools& tools);

    /// The gradients of the trained parameters, for a caller that has a loss of its own. Only on our own kernels.
    Buffers backward(StepRunner& runner, Buffer ofOutput, const PassTools& tools, Kept* kept = nullptr);
    /// Frees what the last pass has left, which the next would otherwise.
    void endPass();
    /// On a stream: what the last forward pass computed for the stores, one for each StoreWrite.
    Buffers takeWritten() { return std::exchange(m_written, {}); }

private:
    void passOn(Kernels& kernels, const Step& step, StepGradients found, Buffers& ofValues,
                Buffers& ofParameters) const;
    Buffer runStep(StepRunner& runner, const Step& step, const Buffers& values, Mode mode, const Buffer& witness) const;
    void runAlone(StepRunner& runner, int value, Buffers& values, const PassTools& tools, Mode mode, Kept* kept) const;
    void runRegion(StepRunner& runner, int number, Buffers& values, Mode mode, Kept* kept);
    void runRegionBackward(Kernels& kernels, int number, Buffers& ofValues, Buffers& ofParameters,
                           const PassTools& tools, Kept* kept);

    const Problem& m_problem;
    Device& m_device;
    Plan m_plan;
    OperatorIndex m_index;
    std::vector<const Step*> m_lastReader; ///< of each value
    Parameters m_parameters;
    Buffers m_written;
    StoredMaps m_maps;
    std::map<std::pair<int, RegionUse>, RegionProgram> m_programs; ///< by region, each compiled when first used

    // Of the pass under way.
    PassWeights m_weights;
    std::uint32_t m_dropoutSeed = 0;
    std::map<int, std::variant<RegionPass, GroupedPass>> m_regionPasses;
};

} // namespace gnnscope
