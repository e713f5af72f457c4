#include "engine/runtime/region_pass.h"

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
               .room = [&](std::int64_t numbers) { return rooms.emplace_back(device.allocate(numbers, 1)).data(); }});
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
    const auto normalized = static_cast<float>(m_site.byTarget.offsets != nullptr ? m_site.edges : m_site.rows);
    if (lowered.ofRowCount != none) {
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
    m_buffers.clear();
    return result;
}

} // namespace gnnscope
