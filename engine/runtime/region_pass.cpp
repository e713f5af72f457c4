#include "engine/runtime/region_pass.h"

#include <algorithm>
#include <utility>

namespace gnnscope {

RegionPass::RegionPass(const RegionProgram& program, Kernels& kernels, const RegionSite& site, std::uint32_t seed)
    : m_program(program),
      m_kernels(kernels),
      m_site(site),
      m_seed(seed),
      m_buffers(program.lowered.flow.size()),
      m_arrays(program.lowered.flow.size())
{
}

std::int64_t RegionPass::rowsIn(Space space) const
{
    return space == Space::One ? 1 : (space == Space::Edges ? m_site.edges : m_site.rows);
}

void RegionPass::bind(int formula, Buffer buffer)
{
    m_arrays[formula] = out(buffer);
    m_buffers[formula] = std::move(buffer);
}

RegionPass::Numbered RegionPass::collect(const std::vector<Binding>& bindings) const
{
    Numbered found;
    found.reserve(bindings.size());
    for (const auto [number, formula] : bindings) {
        found.emplace_back(number, m_buffers[formula]);
    }
    return found;
}

bool RegionPass::isTotalOfRanks(int formula) const
{
    const Flow& flow = m_program.lowered.flow;
    if (m_site.totals == nullptr || flow[formula].kind != Primitive::ColumnSum) {
        return false;
    }
    std::vector<bool> follows(flow.size());
    follows[formula] = true;
    for (int later = formula + 1; later < flow.size(); ++later) {
        follows[later] =
            std::ranges::any_of(flow[later].reads, [&](int read) { return read != none && follows[read]; });
        if (follows[later] && flow[later].space != Space::One) {
            return true;
        }
    }
    return false;
}

void RegionPass::run(const BlockLoop& loop)
{
    Device& device = m_kernels.device;
    for (const Instruction& instruction : loop.instructions) {
        const Formula& formula = instruction.formula;
        for (const int array : {instruction.output, instruction.ties}) {
            if (array != none) {
                const std::int64_t rows =
                    formula.kind == Primitive::SumAtSource ? m_site.sources : rowsIn(formula.space);
                bind(array, device.allocate(rows * formula.height, formula.width));
            }
        }
    }
    Buffers rooms;
    const EdgeOrder& order = loop.bySource ? m_site.bySource : m_site.byTarget;
    m_kernels->runBlockLoop(
        loop, {.rows = rowsIn(loop.space),
               .edges = loop.space == Space::Edges ? order : EdgeOrder(),
               .arrays = m_arrays,
               .seed = m_seed,
               .keys = m_site.dropoutKeys,
               .room = [&](std::int64_t numbers) { return rooms.emplace_back(device.allocate(numbers, 1)).data(); }});
    for (const Instruction& instruction : loop.instructions) {
        if (instruction.output != none && isTotalOfRanks(instruction.output)) {
            const Buffer& sums = m_buffers[instruction.output];
            m_site.totals->addUp({sums.data(), static_cast<std::size_t>(sums.count())});
        }
    }
    for (const int array : loop.lastReads) {
        m_buffers[array] = {};
    }
}

void RegionPass::forward(Buffers& values, const Buffers& parameters)
{
    const Lowering& lowered = m_program.lowered;
    for (const auto [value, formula] : m_program.inputs) {
        bind(formula, values[value]);
    }
    for (const auto [parameter, formula] : lowered.parameters) {
        bind(formula, parameters[parameter]);
    }
    if (lowered.ofDegrees != none) {
        m_arrays[lowered.ofDegrees] = m_site.inverseDegrees;
    }
    auto normalized = static_cast<float>(m_site.byTarget.offsets != nullptr ? m_site.edges : m_site.rows);
    if (lowered.ofRowCount != none) {
        normalized = m_site.totals != nullptr ? static_cast<float>(m_site.totals->total(normalized)) : normalized;
        const std::array factors{1 / std::max(normalized, 1.0F), normalized / std::max(normalized - 1, 1.0F)};
        bind(lowered.ofRowCount, m_kernels.device.copyIn(factors, 1, 2));
    }

    for (const BlockLoop& loop : m_program.loops.forward) {
        run(loop);
    }

    for (const auto [value, formula] : m_program.outputs) {
        values[value] = m_buffers[formula];
    }
    // A batch may have no edges, or one, and then has no variance to remember.
    for (const auto& [parameter, updated] : normalized > 1 ? collect(lowered.statistics) : Numbered()) {
        m_kernels->pointwise(in(updated), {}, out(parameters[parameter]));
    }

    Buffers needed(m_buffers.size());
    for (const BlockLoop& loop : m_program.loops.backward) {
        for (const Instruction& instruction : loop.instructions) {
            if (instruction.input != none) {
                needed[instruction.input] = m_buffers[instruction.input];
            }
        }
    }
    m_buffers = std::move(needed);
}

RegionPass::Gradients RegionPass::backward(Buffers& ofValues)
{
    for (const auto [value, formula] : m_program.ofOutputs) {
        Buffer gradient = std::exchange(ofValues[value], {});
        const std::int64_t rows = rowsIn(m_program.lowered.flow[formula].space);
        if (!gradient.defined()) {
            gradient = m_kernels.zeros(rows, m_program.lowered.flow[formula].width);
        }
        bind(formula, gradient.rows() < rows ? m_kernels.padded(gradient, rows) : std::move(gradient));
    }
    for (const BlockLoop& loop : m_program.loops.backward) {
        run(loop);
    }
    Gradients result{collect(m_program.ofInputs), collect(m_program.ofParameters), collect(m_program.choices)};
    const Flow& flow = m_program.lowered.flow;
    for (std::size_t index = 0; index < result.ofParameters.size() && m_site.totals != nullptr; ++index) {
        int sum = m_program.ofParameters[index].formula;
        while (!isReduction(flow[sum].kind) && flow[sum].reads[0] != none) {
            sum = flow[sum].reads[0];
        }
        // The ranks' gradients are added up later, and this one is that sum already.
        if (Buffer& gradient = result.ofParameters[index].second; isTotalOfRanks(sum)) {
            gradient =
                m_kernels.columnsOf(gradient, 0, gradient.columns(), 1 / static_cast<float>(m_site.totals->size()));
        }
    }
    m_buffers.clear();
    return result;
}

} // namespace gnnscope
