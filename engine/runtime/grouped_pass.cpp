#include "engine/runtime/grouped_pass.h"

#include <numeric>
#include <utility>

namespace gnnscope {
namespace {

std::int64_t rowsOfAll(const std::vector<RowGroup>& groups)
{
    return std::transform_reduce(groups.begin(), groups.end(), std::int64_t{0}, std::plus(),
                                 [](const RowGroup& group) { return group.count; });
}

} // namespace

GroupedPass::GroupedPass(const Step& step, const RegionProgram& program, Kernels& kernels, const RegionSite& site,
                         int types)
    : m_step(step), m_program(program), m_kernels(kernels), m_rows(site.rows), m_totals(site.totals), m_groups(types)
{
    for (const RowGroup& group : site.groups) {
        if (group.count > 0) {
            m_groups[group.type].push_back(group);
        }
    }
}

Buffer GroupedPass::rowsOfType(const Buffer& whole, int type)
{
    const std::vector<RowGroup>& groups = m_groups[type];
    if (groups.size() == 1) {
        return whole.slice(groups.front().first, groups.front().count);
    }
    Buffer rows = m_kernels.device.allocate(rowsOfAll(groups), whole.columns());
    std::int64_t next = 0;
    for (const RowGroup& group : groups) {
        m_kernels->pointwise(in(whole).someRows(group.first, group.count), {}, out(rows).someRows(next, group.count));
        next += group.count;
    }
    return rows;
}

void GroupedPass::setRowsOfType(const Buffer& rows, int type, const Buffer& whole)
{
    std::int64_t next = 0;
    for (const RowGroup& group : m_groups[type]) {
        m_kernels->pointwise(in(rows).someRows(next, group.count), {}, out(whole).someRows(group.first, group.count));
        next += group.count;
    }
}

void GroupedPass::forward(Buffers& values, const Buffers& parameters)
{
    const auto types = static_cast<int>(m_groups.size());
    const int result = m_program.outputs.front().number;
    Buffers ownValues(values.size());
    Buffers ownParameters(parameters.size());
    values[result] = m_kernels.device.allocate(m_rows, m_step.width);
    for (int type = 0; type < types; ++type) {
        // Another rank may have rows of this type, and wait for this one's sums.
        if (m_groups[type].empty() && m_totals == nullptr) {
            continue;
        }
        for (const Binding& input : m_program.inputs) {
            // A scalar takes only the number of rows from its input.
            ownValues[input.number] =
                m_step.kind == OperatorKind::Scalar ? Buffer() : rowsOfType(values[input.number], type);
        }
        for (const Binding& parameter : m_program.lowered.parameters) {
            const Buffer& stacked = parameters[parameter.number];
            ownParameters[parameter.number] = stacked.slice(stacked.rows() / types * type, stacked.rows() / types);
        }
        RegionPass& pass = m_passes
                               .try_emplace(type, m_program, m_kernels,
                                            RegionSite{.rows = rowsOfAll(m_groups[type]), .totals = m_totals}, 0)
                               .first->second;
        pass.forward(ownValues, ownParameters);
        setRowsOfType(ownValues[result], type, values[result]);
    }
}

RegionPass::Gradients GroupedPass::backward(Buffers& ofValues)
{
    const Flow& flow = m_program.lowered.flow;
    const int result = m_program.outputs.front().number;
    Buffer arriving = std::exchange(ofValues[result], {});
    if (arriving.rows() < m_rows) {
        arriving = arriving.defined() ? m_kernels.padded(arriving, m_rows) : m_kernels.zeros(m_rows, m_step.width);
    }
    RegionPass::Gradients all;
    for (const auto [value, formula] : m_program.ofInputs) {
        all.ofValues.emplace_back(value, m_kernels.device.allocate(m_rows, flow[formula].width));
    }
    for (const auto [parameter, formula] : m_program.ofParameters) {
        all.ofParameters.emplace_back(
            parameter, m_kernels.zeros(std::ssize(m_groups) * flow[formula].height, flow[formula].width));
    }
    Buffers own(ofValues.size());
    for (auto& [type, pass] : m_passes) {
        own[result] = rowsOfType(arriving, type);
        const RegionPass::Gradients found = pass.backward(own);
        for (std::size_t index = 0; index < found.ofValues.size(); ++index) {
            setRowsOfType(found.ofValues[index].second, type, all.ofValues[index].second);
        }
        for (std::size_t index = 0; index < found.ofParameters.size(); ++index) {
            const Buffer& part = found.ofParameters[index].second;
            m_kernels->pointwise(in(part), {},
                                 out(all.ofParameters[index].second).someRows(type * part.rows(), part.rows()));
        }
    }
    return all;
}

} // namespace gnnscope
