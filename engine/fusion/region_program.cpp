#include "engine/fusion/region_program.h"

#include "engine/fusion/differentiate.h"
#include "engine/fusion/merge.h"
#include "engine/operators/rules.h"

#include <map>

namespace gnnscope {
namespace {

class RegionCompiler {
public:
    RegionCompiler(std::span<const Step> steps, const Region& region, int featureWidth, const RegionUse& use)
        : m_steps(steps), m_region(region), m_featureWidth(featureWidth), m_program{.lowered = {.mode = use.mode}}
    {
        for (int value = region.first; value <= region.last; ++value) {
            lower(value);
        }
        const int firstBackward = m_flow.size();
        if (use.mode != Mode::Predict) {
            addBackwardPass();
        }
        if (use.mode != Mode::Predict && use.showsChoices) {
            addChoices();
        }
        std::vector<int> results;
        for (const auto* bindings : {&m_program.outputs, &m_program.lowered.statistics, &m_program.ofInputs,
                                     &m_program.ofParameters, &m_program.choices}) {
            std::ranges::transform(*bindings, std::back_inserter(results), &Binding::formula);
        }
        mergeFormulas(m_flow, results, firstBackward);
        m_program.loops =
            scheduleLoops(m_flow, results, firstBackward, {.recompute = region.recomputes, .bySource = use.bySource});
    }

    RegionProgram take() { return std::move(m_program); }

private:
    Space spaceOf(Domain domain) const { return m_region.followsEdges && isEdges(domain) ? Space::Edges : Space::Rows; }

    int formulaOf(int value)
    {
        if (value == none) {
            return none;
        }
        if (!m_formulas.contains(value)) {
            const Step features{.width = m_featureWidth};
            const Step& maker = value == 0 ? features : m_steps[value - 1];
            m_formulas[value] = m_flow.array(spaceOf(maker.domain), maker.width, maker.needsBackward);
            m_program.inputs.push_back({value, m_formulas[value]});
        }
        return m_formulas[value];
    }

    void lower(int value)
    {
        const Step& step = m_steps[value - 1];
        const LoweredStep site{step, spaceOf(step.domain), formulaOf(step.input), formulaOf(step.other)};
        const int formula = lowerStep(m_program.lowered, site, formulaOf(step.addend));
        m_formulas[value] = formula;
        if (!step.transient) {
            m_program.outputs.push_back({value, formula});
        }
    }

    void addBackwardPass()
    {
        std::vector<int> gradients(m_flow.size(), none);
        for (const auto [value, formula] : m_program.outputs) {
            if (m_steps[value - 1].needsBackward) {
                const int arriving = m_flow.array(m_flow[formula].space, m_flow[formula].width, false);
                m_program.ofOutputs.push_back({value, arriving});
                gradients[formula] =
                    gradients[formula] == none ? arriving : m_flow.add(Primitive::Add, gradients[formula], arriving);
            }
        }
        gradients = differentiate(m_flow, std::move(gradients));
        const auto gradientsOf = [&](const std::vector<Binding>& arrays) {
            std::vector<Binding> found;
            for (const auto [number, formula] : arrays) {
                if (gradients[formula] != none) {
                    found.push_back({number, gradients[formula]});
                }
            }
            return found;
        };
        m_program.ofInputs = gradientsOf(m_program.inputs);
        m_program.ofParameters = gradientsOf(m_program.lowered.parameters);
    }

    /// Rounding can tip a ReLU or a maximum, and both sides are right. So the check must know which side was taken.
    void addChoices()
    {
        for (const auto [op, index] : m_program.lowered.kinks) {
            const Formula kink = m_flow[index];
            int left = kink.reads[0];
            int right = none;
            if (isReduction(kink.kind)) {
                right = m_flow.add(Primitive::AtTarget, index);
            } else if (kink.kind == Primitive::Relu) {
                right = m_flow.mapped({.scale = 0, .shift = 1}, index);
                left = m_flow.add(Primitive::Gate, right, index);
            } else {
                right = m_flow.mapped({.scale = 0, .shift = 1}, left);
                left =
                    m_flow.add({.kind = Primitive::Slope, .reads = {left, right, none, none}, .mapping = kink.mapping});
            }
            m_program.choices.push_back({op, m_flow.add({.kind = Primitive::Equality,
                                                         .reads = {left, right, none, none},
                                                         .width = (kink.width + bitsInWord - 1) / bitsInWord})});
        }
    }

    std::span<const Step> m_steps;
    const Region& m_region;
    int m_featureWidth;
    RegionProgram m_program;
    Flow& m_flow = m_program.lowered.flow;
    std::map<int, int> m_formulas; ///< by value
};

} // namespace

RegionProgram compileRegion(std::span<const Step> steps, const Region& region, int featureWidth, const RegionUse& use)
{
    return RegionCompiler(steps, region, featureWidth, use).take();
}

} // namespace gnnscope
