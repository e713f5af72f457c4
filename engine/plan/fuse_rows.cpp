#include "engine/plan/batch_problem.h"
#include "engine/plan/regions.h"

#include <algorithm>
#include <set>
#include <span>

namespace gnnscope {
namespace {

bool canChain(const Step& step, const Tuning& tuning)
{
    // A bias, an addition or a ReLU on nodes joins the step before it only under `fuse`.
    const bool wanted =
        isEdges(step.domain) ? tuning.fuseEdges : tuning.fuseNodes && (tuning.fuse || !step.isEpilogueAlone());
    // A region computes in float32.
    const bool multipliesInBfloat16 =
        tuning.mixedPrecision && step.kind == OperatorKind::Transform && !isEdges(step.domain);
    return wanted && !multipliesInBfloat16 && step.worksOnRows() && step.region == none && !step.inFusedLayer() &&
           !step.isGrouped();
}

/// Products alone save little by fusing, and a block's turn at each gradient of wide weights pushes the others out of
/// L1.
bool trainsFasterApart(std::span<const Step> chain)
{
    constexpr std::int64_t mostInCache = std::int64_t{64} * 64;
    const auto isWide = [](const Step& step) {
        return step.needsBackward && std::int64_t{step.inputWidth} * step.width > mostInCache;
    };
    return std::ranges::all_of(chain, [](const Step& step) { return step.kind == OperatorKind::Transform; }) &&
           std::ranges::any_of(chain, isWide);
}

/// Steps that follow each other, and share their rows since each reads a value of those before it.
class Chain {
public:
    explicit Chain(const Model& model) : m_model(model) {}

    bool takes(const Step& step) const
    {
        // Every block goes through all the weights, so they must stay in L2.
        constexpr std::int64_t mostWeights = 1 << 17;
        constexpr std::size_t mostValues = 128;
        const bool multiplies = step.kind == OperatorKind::Transform && m_weights > 0;
        // Two layers' products stay apart, so that each layer has a time of its own.
        const bool fits = !multiplies || (m_weights + weightsOf(step) <= mostWeights && layerOf(step) == m_layer);
        return fits && m_values.size() < mostValues &&
               std::ranges::any_of(step.reads(), [this](int read) { return m_values.contains(read); });
    }

    void add(const Step& step, int value)
    {
        std::ranges::copy(step.reads(), std::inserter(m_values, m_values.end()));
        m_values.insert(value);
        m_weights += weightsOf(step);
        m_layer = step.kind == OperatorKind::Transform ? layerOf(step) : m_layer;
    }

private:
    static std::int64_t weightsOf(const Step& step)
    {
        return step.kind == OperatorKind::Transform ? std::int64_t{step.inputWidth} * step.width : 0;
    }

    int layerOf(const Step& step) const { return m_model.operators[step.operators.front()].layer; }

    const Model& m_model;
    std::set<int> m_values; ///< that its steps read or give
    std::int64_t m_weights = 0;
    int m_layer = none;
};

} // namespace

void fuseRows(Plan& plan, const Model& model, const Tuning& tuning, bool sampled)
{
    const int steps = static_cast<int>(plan.steps.size());
    const std::vector<int> levels = sampled ? levelsOf(plan, steps) : std::vector<int>(steps);
    for (int first = 1; first <= steps;) {
        const Step& start = plan.steps[first - 1];
        Chain chain(model);
        chain.add(start, first);
        int last = first;
        for (; canChain(start, tuning) && last < steps; ++last) {
            const Step& next = plan.steps[last];
            if (!canChain(next, tuning) || next.stage != start.stage || levels[last] != levels[first - 1] ||
                !chain.takes(next)) {
                break;
            }
            chain.add(next, last + 1);
        }
        const bool chains =
            last > first && !trainsFasterApart(std::span(plan.steps).subspan(first - 1, last - first + 1));
        if (chains || (start.region == none && !start.hasOwnKernel())) {
            addRegion(plan, {.first = first, .last = last, .recomputes = tuning.recompute});
        }
        first = last + 1;
    }
}

} // namespace gnnscope
