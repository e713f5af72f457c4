#pragma once

#include "engine/kernels/cpu/kernel.h"
#include "engine/operators/lowering.h"

namespace gnnscope {

enum class Direction : std::uint8_t { Forward, Backward };

/// What a step's work is counted from.
struct StepSizes {
    const Step& step;
    std::int64_t rows = 0;
    std::int64_t inputRows = 0;
    int otherWidth = 0;
    std::int64_t nodes = 0;
    std::int64_t edges = 0;  ///< that it follows
    bool hasWeights = false; ///< the graph's edges
    double featureDensity = 1;
    int types = 1; ///< that have weights of their own
};

/// All that the engine knows of one kind of operator. Every member is pure, so one that is incomplete does not compile.
/// The reference and the baselines have cases of their own, since they are to be independent of this.
class OperatorRules {
public:
    virtual ~OperatorRules() = default;

    /// Without that of the step's epilogue.
    virtual Work work(const StepSizes& sizes, Direction direction) const = 0;
    /// Whether its arithmetic has no exact count, since that depends on how a function or a statistic is worked out.
    virtual bool countsFlopsByConvention() const = 0;

    /// With the epilogue, if the planner gives this kind one.
    virtual Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const = 0;
    /// From the gradient before the epilogue.
    virtual StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const = 0;

    /// Adds the operator to a region's flow, without its epilogue, and returns the formula of its result.
    virtual int lower(Lowering& into, const LoweredStep& site) const = 0;
};

/// Where an operator stands in a generated module. Each text is Python.
struct PythonSite {
    const Operator& op;
    int inputWidth = 0;
    int otherWidth = 0;
    std::string member; ///< that holds its parameter, such as `self.lin`
    std::string widthText;
    std::string inputWidthText;
    std::string innerWidthText; ///< the parameter's last dimension: a transform's input, or one head
    bool biased = false;        ///< a bias follows that belongs to the same module
};

struct PythonText {
    std::string expression;   ///< with {0} and {1} for the inputs
    std::string construction; ///< of the member, if it has a parameter
};

/// One that follows no edges, so that PyG and DGL write it alike.
class RowRules : public OperatorRules {
public:
    virtual PythonText python(const PythonSite& site) const = 0;
};

/// One without a kernel of its own. It always runs in a region, which derives its backward pass from its formulas.
class LoweredRules : public RowRules {
public:
    Buffer forward(const StepCall& call, const StepInputs& inputs, Saved& saved) const final;
    StepGradients backward(const StepCall& call, const Buffer& gradient, const Saved& saved) const final;
};

/// Throws std::logic_error for the kinds that only read data, which a workload supplies.
const OperatorRules& rulesOf(const Step& step);
/// Likewise, and for those that follow edges.
const RowRules& rowRulesOf(OperatorKind kind);

// A whole step: its operator and its epilogue.

int lowerStep(Lowering& into, const LoweredStep& site, int addend);

Buffer runForward(const StepCall& call, const StepInputs& inputs, Saved& saved);
/// A gradient that nothing else holds is changed where it lies.
StepGradients runBackward(const StepCall& call, const Buffer& gradient, const Saved& saved);

} // namespace gnnscope
