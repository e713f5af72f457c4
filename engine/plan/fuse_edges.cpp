// Aggregations that lie equally many aggregations deep cannot depend on each other, so they share one region with all
// the operators on edges behind them. An edge's row that two regions need is worked out in both, unless it is the state
// that the model carries from layer to layer.

#include "engine/plan/regions.h"

#include <algorithm>
#include <map>
#include <set>

namespace gnnscope {
namespace {

bool reducesEdges(const Step& step)
{
    return step.kind == OperatorKind::Aggregate && step.aggregation.relation == Relation::Incoming;
}

/// It takes the edges relation by relation, or in another order, and so reads and writes whole arrays.
bool standsBetweenLoops(const Step& step)
{
    return isEdges(step.domain) && (step.isGrouped() || step.aggregation.regroupsByType());
}

bool belongsInEdgeLoop(const Step& step)
{
    return reducesEdges(step) ||
           (isEdges(step.domain) && step.kind != OperatorKind::EdgeInput && !standsBetweenLoops(step));
}

class EdgeFuser {
public:
    EdgeFuser(const Plan& plan, const Model& model, bool recomputes)
        : m_steps(plan.steps), m_model(model), m_recomputes(recomputes), m_values(plan.steps.size() + 1)
    {
        measure();
        dealToRegions();
        m_values.front().placed = 0;
        for (int value = 1; value < std::ssize(m_values); ++value) {
            if (!isEdges(stepOf(value).domain)) {
                place(value);
            }
        }
    }

    std::vector<Step> steps;
    std::vector<Region> regions;

private:
    /// How deep a region lies, and the edges that it follows.
    using Key = std::pair<int, Domain>;

    struct Value {
        int depth = 0;   ///< aggregations behind it
        double cost = 0; ///< of working out one edge's row from what is stored, in passes over a number
        std::set<Key> regions;
        std::set<int> layers; ///< of the aggregations that need it
        bool stored = false;
        int placed = none; ///< its number among the new steps, once it is stored
    };

    const Step& stepOf(int value) const { return m_steps[value - 1]; }

    bool isPassedOn(const Step& step) const { return step.equals != none && m_model.operators[step.equals].passedOn; }

    void measure()
    {
        constexpr double productsPerPass = 16;
        for (int value = 1; value < std::ssize(m_values); ++value) {
            const Step& step = stepOf(value);
            Value& own = m_values[value];
            own.cost = step.width * (step.kind == OperatorKind::Transform ? step.inputWidth / productsPerPass : 1);
            for (const int read : step.reads()) {
                own.depth = std::max(own.depth, m_values[read].depth);
                own.cost += m_values[read].cost;
            }
            own.depth +=
                (step.kind == OperatorKind::Aggregate && !isEdges(step.domain)) || standsBetweenLoops(step) ? 1 : 0;
            own.cost = belongsInEdgeLoop(step) && !reducesEdges(step) && !isPassedOn(step) ? own.cost : 0;
        }
    }

    /// Of one that several regions need.
    bool isWorthStoring(const Step& step, const Value& own) const
    {
        constexpr double passesToStore = 8;
        const bool carried = own.layers.size() > 1 || own.layers.contains(none);
        if (step.kind == OperatorKind::Aggregate && step.bias == none && step.addend == none && !step.relu) {
            return false;
        }
        // Batch norm must update its running statistics only once.
        return !m_recomputes || step.kind == OperatorKind::BatchNorm || isPassedOn(step) ||
               (carried && own.cost > passesToStore * step.width);
    }

    /// For a reader outside any region.
    void store(int value, int depth)
    {
        m_values[value].regions.insert({depth, stepOf(value).domain});
        m_values[value].layers.insert(none);
        m_values[value].stored = true;
    }

    void dealToRegions()
    {
        for (int value = static_cast<int>(m_steps.size()); value > 0; --value) {
            const Step& step = stepOf(value);
            Value& own = m_values[value];
            if (step.attention && step.attention->score == Attention::Score::Given) {
                // Attention's own kernel reads its scores from memory.
                store(step.other, own.depth - 1);
            }
            for (const int read : standsBetweenLoops(step) ? step.reads() : std::vector<int>()) {
                store(read, own.depth - 1);
            }
            if (!belongsInEdgeLoop(step)) {
                continue;
            }
            if (reducesEdges(step)) {
                own.regions = {{own.depth - 1, step.inputDomain}};
                own.layers = {m_model.operators[step.operators.front()].layer};
                own.stored = true;
            } else if (own.stored || (own.regions.size() > 1 && isWorthStoring(step, own))) {
                own.regions = {*own.regions.begin()};
                own.layers = {*own.layers.rbegin()};
                own.stored = true;
            }
            for (const Key& key : own.regions) {
                m_members[key].insert(value);
            }
            for (const int read : step.reads()) {
                m_values[read].regions.insert(own.regions.begin(), own.regions.end());
                m_values[read].layers.insert(own.layers.begin(), own.layers.end());
            }
        }
    }

    /// Adds the step of a stored value, after all that it needs.
    void place(int value)
    {
        Value& own = m_values[value];
        if (own.placed != none) {
            return;
        }
        if (belongsInEdgeLoop(stepOf(value))) {
            placeRegion(m_members.at(*own.regions.begin()));
            return;
        }
        for (const int read : stepOf(value).reads()) {
            place(read);
        }
        own.placed = append(stepOf(value), {});
    }

    void placeRegion(const std::set<int>& members)
    {
        for (const int member : members) {
            for (const int read : stepOf(member).reads()) {
                if (!members.contains(read)) {
                    place(read);
                }
            }
        }
        const int first = static_cast<int>(steps.size()) + 1;
        std::map<int, int> copies;
        for (const int member : members) {
            const int copy = append(stepOf(member), copies);
            copies[member] = copy;
            m_values[member].placed = m_values[member].stored ? copy : none;
        }
        regions.push_back(
            {.first = first, .last = static_cast<int>(steps.size()), .followsEdges = true, .recomputes = m_recomputes});
    }

    int append(Step step, const std::map<int, int>& copies)
    {
        step.renumberReads([&](int read) { return copies.contains(read) ? copies.at(read) : m_values[read].placed; });
        steps.push_back(std::move(step));
        return static_cast<int>(steps.size());
    }

    const std::vector<Step>& m_steps;
    const Model& m_model;
    bool m_recomputes;
    std::vector<Value> m_values;
    std::map<Key, std::set<int>> m_members;
};

} // namespace

void fuseEdges(Plan& plan, const Model& model, const Tuning& tuning)
{
    EdgeFuser fuser(plan, model, tuning.recompute);
    plan.steps = std::move(fuser.steps);
    for (const Region& region : fuser.regions) {
        addRegion(plan, region);
    }
}

} // namespace gnnscope
