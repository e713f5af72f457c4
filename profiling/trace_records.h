#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// An imported trace, grouped as its author thinks of it. docs/frameworks.md says how each part is recognised.
namespace gnnscope {

enum class StepPhase : std::uint8_t { Loader, Forward, Backward, Optimizer, Other };

inline constexpr std::array<std::string_view, 5> stepPhaseNames{"loader", "forward", "backward", "optimizer", "other"};

struct TracedTime {
    double hostMs = 0;
    double gpuMs = 0; ///< of the kernels and copies that the host launched in that time, whenever they ran

    TracedTime& operator+=(const TracedTime& more)
    {
        hostMs += more.hostMs;
        gpuMs += more.gpuMs;
        return *this;
    }
};

/// An instance of `nn.Module`, at one place in the tree of modules.
struct TracedModule {
    std::string name; ///< such as GCNConv_0
    int parent = -1;  ///< an earlier module, which called it
};

/// A module's part of one step, with the modules that it calls.
struct ModuleTime {
    int module = 0;
    int calls = 0;
    TracedTime forward;
    TracedTime backward;
};

struct TracedStep {
    std::string name;
    double milliseconds = 0;
    std::array<TracedTime, stepPhaseNames.size()> phases; ///< whose host times add up to the step's
    std::vector<ModuleTime> modules;

    const TracedTime& in(StepPhase phase) const { return phases.at(static_cast<std::size_t>(phase)); }
};

/// An operator that the user's code called, with all that it calls in turn, over all steps. The backward pass counts
/// toward the forward operator where the trace links them, and otherwise has its own names, such as `MmBackward0`.
struct TracedCall {
    std::string name;
    StepPhase phase = StepPhase::Other;
    int module = -1; ///< the innermost
    int calls = 0;
    TracedTime time;
    std::vector<std::vector<std::int64_t>> shapes; ///< of the inputs of its longest call, if the trace has them
};

struct TraceFigures {
    std::vector<TracedStep> steps;
    std::vector<TracedModule> modules;
    std::vector<TracedCall> calls;
};

} // namespace gnnscope
