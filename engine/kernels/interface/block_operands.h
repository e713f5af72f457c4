#pragma once

#include "engine/ir/block_loop.h"
#include "engine/kernels/interface/operands.h"

#include <functional>
#include <span>

// What a loop over blocks takes, on either processor.

namespace gnnscope {

/// A graph's edges, in the order of their targets or of their sources.
struct EdgeOrder {
    const EdgeIndex* offsets = nullptr; ///< where each of those nodes' edges begin
    const NodeId* sources = nullptr;
    const NodeId* targets = nullptr;
    const EdgeRow* numbers = nullptr; ///< each edge's place in the order of the targets; null in that order itself
};

struct LoopData {
    std::int64_t rows = 0; ///< that the loop goes over
    EdgeOrder edges;
    std::span<const Matrix> arrays; ///< by formula
    std::uint32_t seed = 0;         ///< of the pass's dropout
    const EdgeRow* keys = nullptr;  ///< that dropout knows each row by in place of its number; only on the CPU
    std::function<float*(std::int64_t)> room; ///< gives that many numbers, until the loop has ended
};

/// The rows of one block, wherever they lie.
struct RowView {
    float* base = nullptr;
    std::int64_t stride = 0;
    std::int64_t width = 0;
    const std::int32_t* index = nullptr; ///< null if they follow each other
    std::int64_t ahead = 0;              ///< on a CPU, the first to read a row asks for the one this far on; 0 for none

    constexpr float* row(std::int64_t number) const
    {
        return base + ((index != nullptr ? index[number] : number) * stride);
    }

    constexpr bool isDense() const { return index == nullptr && stride == width; }
};

/// One block of a loop, and its scratch.
struct BlockPlace {
    std::int64_t first = 0;
    std::int64_t rows = 0;
    float* scratch = nullptr;
    std::int64_t numbersInColumn = 0; ///< of the scratch
};

/// Where an instruction's rows lie in that block; for a reduction, its whole array. `earlier` are those of the
/// instructions before it.
inline RowView viewOf(const Instruction& instruction, const LoopData& data, const BlockPlace& block,
                      std::span<const RowView> earlier)
{
    const Formula& formula = instruction.formula;
    const std::int64_t width = formula.width;
    float* room = instruction.scratch != none ? block.scratch + (instruction.scratch * block.numbersInColumn) : nullptr;
    if (formula.kind == Primitive::Columns) {
        const RowView& whole = earlier[formula.reads[0]];
        return {whole.base + formula.first, whole.stride, width, whole.index};
    }
    const bool reads = formula.kind == Primitive::Array || isView(formula.kind);
    if (!reads && instruction.output == none) {
        return {room, width, width};
    }
    float* array = data.arrays[reads ? instruction.input : instruction.output].data;
    if (formula.kind == Primitive::AtSource || formula.kind == Primitive::SumAtSource) {
        return {array, width, width, data.edges.sources + block.first};
    }
    if (formula.kind == Primitive::AtTarget) {
        return {array, width, width, data.edges.targets + block.first};
    }
    if (formula.kind == Primitive::LookUp) {
        return {array, width, width, reinterpret_cast<const std::int32_t*>(room)};
    }
    if (formula.kind == Primitive::SumAtIndex) {
        return {array, width, width, earlier[formula.reads[1]].index};
    }
    if (formula.kind == Primitive::Everywhere || isReduction(formula.kind)) {
        return {array, formula.kind == Primitive::Everywhere ? 0 : width, width};
    }
    if (data.edges.numbers != nullptr) {
        return {array, width, width, data.edges.numbers + block.first};
    }
    return {array + (block.first * width), width, width};
}

/// Each dropout has a mask of its own, which is the same in every loop of a pass.
inline Dropout dropoutOf(const Formula& formula, const LoopData& data)
{
    return {formula.dropRate, data.seed + (static_cast<std::uint32_t>(formula.first) * 0x632be5abU)};
}

} // namespace gnnscope
