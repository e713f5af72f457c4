#include "engine/kernels/cpu/instruction_set.h"

#include "support/errors.h"
#include "support/text.h"

#include <hwy/base.h>
#include <hwy/targets.h>

#include <algorithm>
#include <format>
#include <vector>

namespace gnnscope {

std::span<const InstructionSet> instructionSets()
{
    static const std::vector<InstructionSet> available = [] {
        const std::vector<std::tuple<std::string_view, std::int64_t, int>> targets{{"avx512", HWY_AVX3, 16},
                                                                                   {"avx2", HWY_AVX2, 8},
                                                                                   {"sse2", HWY_SSE2, 4},
                                                                                   {"neon", HWY_NEON, 4},
                                                                                   {"scalar", HWY_SCALAR, 1}};
        constexpr std::int64_t withBfloat16 = HWY_AVX3_ZEN4 | HWY_AVX3_SPR;
        std::vector<InstructionSet> found;
        for (const auto& [name, target, lanes] : targets) {
            if ((target & HWY_TARGETS & (hwy::SupportedTargets() | HWY_SCALAR)) != 0) {
                // Highway's own choice is one for the process, but variants with different ones take turns.
                hwy::ChosenTarget chosen;
                chosen.Update(target);
                found.push_back(
                    {.name = name,
                     .lanes = lanes,
                     .tableIndex = chosen.GetIndex(),
                     .multipliesBfloat16 = target == HWY_AVX3 && (hwy::SupportedTargets() & withBfloat16) != 0});
            }
        }
        return found;
    }();
    return available;
}

InstructionSet findInstructionSet(std::string_view name)
{
    const auto found =
        name == "best" ? instructionSets().begin() : std::ranges::find(instructionSets(), name, &InstructionSet::name);
    if (found == instructionSets().end()) {
        throw InputError(
            std::format("this processor has no {}, only {}", name, joined(namesOf(instructionSets()), ", ")));
    }
    return *found;
}

std::string highwayVersion()
{
    return std::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH);
}

} // namespace gnnscope
