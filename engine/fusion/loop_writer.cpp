// Orders a loop's instructions, and gives them room. A value is worked out just before its first reader, and its room
// is used again after its last, so that a block stays within the first cache.

#include "engine/fusion/loop_writer.h"

#include <algorithm>
#include <utility>

namespace gnnscope {
namespace {

class LoopWriter {
public:
    LoopWriter(const Flow& flow, const std::vector<int>& outputs, const std::vector<bool>& inMemory)
        : m_flow(flow), m_outputs(outputs), m_inMemory(inMemory)
    {
    }

    /// Returns its instruction.
    int write(int index)
    {
        if (const auto found = m_written.find(index); found != m_written.end()) {
            return found->second;
        }
        const Formula& self = m_flow[index];
        // The gradient of a table needs a look-up's row numbers, and not its rows.
        if (self.kind == Primitive::Array || (m_inMemory[index] && self.kind != Primitive::LookUp)) {
            return m_written[index] = append({.formula = {.space = self.space, .width = self.width}, .input = index});
        }
        Instruction instruction{.formula = self};
        // Addends come first. They are the long chains, and would otherwise keep the other operands waiting.
        for (int operand = static_cast<int>(self.reads.size()) - 1; operand >= 0; --operand) {
            int& read = instruction.formula.reads.at(operand);
            if (operand == self.readFromMemory()) {
                instruction.input = std::exchange(read, none);
            } else if (read != none) {
                read = isElementwise(self.kind) && m_flow[read].width == self.width ? writeDense(read) : write(read);
            }
        }
        const bool isOutput = std::ranges::binary_search(m_outputs, index);
        instruction.output = isOutput && !isView(self.kind) ? index : none;
        const int written = append(instruction);
        if (isOutput && isView(self.kind)) {
            append({.formula = {.kind = Primitive::Copy,
                                .reads = {written, none, none, none},
                                .space = self.space,
                                .width = self.width},
                    .output = index});
        }
        return m_written[index] = written;
    }

    BlockLoop loop;

private:
    /// Narrow rows fill a vector only where they lie side by side, so a view of them is copied first.
    int writeDense(int index)
    {
        constexpr int widestNarrow = 8;
        const Formula& self = m_flow[index];
        const int written = write(index);
        if (!isView(self.kind) || self.width > widestNarrow) {
            return written;
        }
        return append({.formula = {.kind = Primitive::Copy,
                                   .reads = {written, none, none, none},
                                   .space = self.space,
                                   .width = self.width}});
    }

    int append(const Instruction& instruction)
    {
        loop.instructions.push_back(instruction);
        return static_cast<int>(loop.instructions.size()) - 1;
    }

    const Flow& m_flow;
    const std::vector<int>& m_outputs;
    const std::vector<bool>& m_inMemory;
    std::map<int, int> m_written;
};

/// A look-up needs a column for its row numbers.
int scratchColumnsOf(const Instruction& instruction)
{
    const Primitive kind = instruction.formula.kind;
    if (kind == Primitive::LookUp) {
        return 1;
    }
    return kind == Primitive::Array || isView(kind) || instruction.output != none ? 0 : instruction.formula.width;
}

/// For each instruction, those whose room it is the last to read.
std::vector<std::vector<int>> roomsFreedBy(const std::vector<Instruction>& instructions)
{
    std::vector<int> lastReader(instructions.size(), none);
    std::vector<std::vector<int>> freed(instructions.size());
    for (int index = static_cast<int>(instructions.size()) - 1; index >= 0; --index) {
        const Formula& self = instructions[index].formula;
        for (const int read : self.reads) {
            if (read != none) {
                lastReader[read] =
                    std::max(lastReader[read], self.kind == Primitive::Columns ? lastReader[index] : index);
            }
        }
        if (lastReader[index] != none && scratchColumnsOf(instructions[index]) > 0) {
            freed[lastReader[index]].push_back(index);
        }
    }
    return freed;
}

void giveRoom(BlockLoop& loop)
{
    const std::vector<std::vector<int>> freed = roomsFreedBy(loop.instructions);
    std::map<int, std::vector<int>> unused; // by width
    for (std::size_t index = 0; index < freed.size(); ++index) {
        Instruction& instruction = loop.instructions[index];
        const auto release = [&] {
            for (const int earlier : freed[index]) {
                unused[scratchColumnsOf(loop.instructions[earlier])].push_back(loop.instructions[earlier].scratch);
            }
        };
        const bool inPlace =
            isElementwise(instruction.formula.kind) && std::ranges::none_of(instruction.formula.reads, [&](int read) {
                return read != none && (loop.instructions[read].formula.kind == Primitive::Columns ||
                                        loop.instructions[read].formula.kind == Primitive::LookUp);
            });
        if (inPlace) {
            release();
        }
        if (const int columns = scratchColumnsOf(instruction); columns > 0 && unused[columns].empty()) {
            instruction.scratch = std::exchange(loop.scratchWidth, loop.scratchWidth + columns);
        } else if (columns > 0) {
            instruction.scratch = unused[columns].back();
            unused[columns].pop_back();
        }
        if (!inPlace) {
            release();
        }
    }
}

} // namespace

BlockLoop writeLoop(const Flow& flow, const std::vector<int>& outputs, const std::map<int, int>& ties,
                    std::vector<bool>& inMemory)
{
    LoopWriter writer(flow, outputs, inMemory);
    for (const int output : outputs) {
        writer.write(output);
    }
    for (Instruction& instruction : writer.loop.instructions) {
        if (const auto found = ties.find(instruction.output); found != ties.end()) {
            instruction.ties = found->second;
            inMemory[instruction.ties] = true;
        }
    }
    for (const int output : outputs) {
        inMemory[output] = true;
    }
    giveRoom(writer.loop);
    return std::move(writer.loop);
}

} // namespace gnnscope
