#include "app/views/fused_sets.h"

namespace gnnscope {

FusedSets::FusedSets(const Run& first, const Run& second)
{
    const std::array runs{&first, &second};
    for (const Run* run : runs) {
        for (const OperatorRecord& op : run->operators) {
            if (!op.fusedInto.empty()) {
                m_joinedTo.try_emplace(op.name, op.name);
                m_joinedTo.try_emplace(op.fusedInto, op.fusedInto);
                m_joinedTo[leaderOf(op.name)] = leaderOf(op.fusedInto);
            }
        }
    }
    std::map<std::string, double> slowestMs;
    for (std::size_t side = 0; side < runs.size(); ++side) {
        for (const OperatorRecord& op : runs.at(side)->operators) {
            if (!m_joinedTo.contains(op.name)) {
                continue;
            }
            const std::string leader = leaderOf(op.name);
            const double time = op.metrics.value(metric::operatorTime).value_or(0);
            Set& set = m_sets[leader];
            set.milliseconds.at(side) += time;
            set.noiseMs.at(side) += time * op.metrics.value(metric::noise).value_or(0);
            if (side == 0 && time > slowestMs[leader]) {
                slowestMs[leader] = time;
                set.slowest = op.name;
            }
        }
    }
}

const FusedSets::Set* FusedSets::setOf(const std::string& name) const
{
    const auto found = m_joinedTo.contains(name) ? m_sets.find(leaderOf(name)) : m_sets.end();
    return found != m_sets.end() && !found->second.slowest.empty() ? &found->second : nullptr;
}

std::string FusedSets::leaderOf(std::string name) const
{
    while (m_joinedTo.at(name) != name) {
        name = m_joinedTo.at(name);
    }
    return name;
}

} // namespace gnnscope
