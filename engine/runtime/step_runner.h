#pragma once

#include "engine/operators/call.h"
#include "engine/plan/problem.h"
#include "engine/runtime/parameters.h"
#include "engine/runtime/pass_tools.h"
#include "engine/runtime/region_site.h"
#include "support/random.h"

#include <span>
#include <vector>

namespace gnnscope {

/// Our own kernels give the gradients too, and with libtorch, autograd finds them from the value.
struct Loss {
    Buffer value; ///< one number on the device; undefined in inference
    Buffer ofOutput;
    Buffers ofDecoder; ///< the gradients of its parameters

    /// On a GPU, this waits for the device.
    double read() const { return value.defined() ? value.toVector().front() : 0; }
};

/// The inputs in the variant's node order.
struct PreparedInputs {
    Device& device;
    const Problem& problem;
    const Plan& plan;
    const Tuning& tuning;
    const Graph& graph;
    const Graph& members; ///< as membersOf() gives them; empty unless the plan has a readout
    std::span<const int> trainingClasses;
    const FloatTable& trainingTargets;
    std::span<const NodeId> order; ///< the file's node in each row
    std::uint64_t dropoutSeed = 0;
    /// Of a typed model, where the variant has other pairs than the problem, or another order.
    const RelationRows* ownRelations = nullptr;

    const RelationRows& relations() const { return ownRelations != nullptr ? *ownRelations : *problem.relations; }
    /// Of the rows in each domain that a step goes through by type.
    std::map<Domain, std::vector<RowGroup>> rowGroups() const;

    /// As edgeMatrix() gives it. Without `dividing`, a mean is left to the caller to divide.
    Graph matrixOf(Aggregation aggregation, bool dividing = true) const;
    /// The result of each EdgeInput step.
    std::map<Aggregation, Buffer> edgeInputs() const;
};

/// A library's own way backward, which the baselines take in place of the executor's.
class Autograd {
public:
    virtual ~Autograd() = default;

    /// `action` gets the value's gradient once that is whole, just before the backward pass of what gave the value.
    virtual void watch(const Buffer& value, std::function<void(const Buffer&)> action) = 0;
    virtual Buffers gradients(const Buffer& loss, const Buffers& parameters) = 0;

    /// Of two weights, in a way that it can differentiate.
    virtual Buffer product(const Buffer& left, const Buffer& right) = 0;
    virtual Buffer mapped(const Buffer& weights, const WeightMap& map, std::int64_t rows) = 0;
};

/// What back ends differ in: how they carry out a step, the loss and the update.
class StepRunner {
public:
    virtual ~StepRunner() = default;

    virtual void beginPass(const PassTools& tools, Mode mode) = 0;
    virtual Buffer run(const Step& step, const StepInputs& inputs) = 0;
    /// For link prediction, in the variant's node order.
    virtual void setPairs(const Pairs& /*pairs*/) {}
    /// The parameters that the loss itself reads, for one call of it.
    virtual void setDecoder(std::span<const Buffer> /*parameters*/) {}
    virtual Loss loss(const Buffer& output) = 0;
    virtual void update(const TrainingState& state, const Buffers& gradients) = 0;
    /// Adds what it knows of how the graph is stored.
    virtual void describe(Run& /*run*/) const {}

    /// Null for our own kernels, which have the calls below instead.
    virtual Autograd* autograd() { return nullptr; }

    virtual Kernels* kernels() { return nullptr; }

    /// Of a step in a region. `input` is one of the region's inputs.
    virtual RegionSite siteOf(const Step& /*step*/, const Buffer& /*input*/) { return {}; }

    virtual std::uint32_t nextDropoutSeed() { return 0; }
    virtual void seedDropout(std::uint64_t /*seed*/) {}
    /// What those seeds come from, for a checkpoint.
    virtual Random* dropoutSeeds() { return nullptr; }

    /// The gradients of what a step outside any region read in this pass, undefined where none is needed. A gradient
    /// may lack its last rows, which are then zero.
    virtual StepGradients backward(const Step& /*step*/, const Buffer& /*gradient*/) { return {}; }
};

using RunnerMaker = std::function<std::unique_ptr<StepRunner>(const PreparedInputs&)>;

std::unique_ptr<StepRunner> makeKernelRunner(const PreparedInputs& inputs);

} // namespace gnnscope
