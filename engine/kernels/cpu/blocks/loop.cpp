// Runs fused operators the way a vectorized database runs an expression. A block of rows goes through one instruction
// after another, so what they hand on stays in cache, and choosing an instruction costs once for each block. No
// compiler is needed at run time.
//
// Tasks get equal numbers of edges, wherever that cuts a hub. What two tasks add to one row is merged afterwards in the
// order of the tasks, so a result is the same in every run.

#include "engine/kernels/cpu/blocks/loop.h"

#include "engine/kernels/cpu/blocks/instructions.h"
#include "engine/kernels/cpu/pointwise.h"
#include "engine/kernels/cpu/tasks.h"
#include "profiling/cache_simulator.h"

#include <algorithm>
#include <optional>

namespace gnnscope {
namespace {

bool reducesRuns(const BlockLoop& loop, Primitive kind)
{
    return (kind >= Primitive::SumAtTarget && kind <= Primitive::SmallestAtTarget) ||
           (kind == Primitive::SumAtSource && loop.bySource);
}

/// Any row may add to any of its numbers, so each task has a copy.
bool reducesAnywhere(const BlockLoop& loop, Primitive kind)
{
    return isReduction(kind) && !reducesRuns(loop, kind);
}

std::int64_t numbersIn(Matrix matrix)
{
    return matrix.rows * matrix.columns;
}

/// Whole register tiles, and as many as fit in L1. With fewer than 48, starting each instruction costs more than L2
/// does.
std::int64_t rowsInBlock(const BlockLoop& loop)
{
    constexpr std::int64_t scratchNumbers = 9216;
    constexpr std::int64_t unit = 12;
    return unit * std::clamp<std::int64_t>(scratchNumbers / unit / std::max(loop.scratchWidth, 1), 4, 8);
}

/// What all tasks of a loop share.
struct LoopJob {
    const KernelContext& context;
    const BlockLoop& loop;
    const LoopData& data;
    std::vector<float*> ofTasks; ///< by instruction: the copies or the borrowed rows of all tasks but the first

    const NodeId* keys() const { return loop.bySource ? data.edges.sources : data.edges.targets; }

    std::int64_t numbersOfTask(const Instruction& instruction) const
    {
        return paddedToLine(reducesRuns(loop, instruction.formula.kind) ? 2 * std::int64_t{instruction.formula.width}
                                                                        : numbersIn(data.arrays[instruction.output]));
    }

    float* partOf(std::size_t index, int task) const
    {
        return ofTasks[index] + ((task - 1) * numbersOfTask(loop.instructions[index]));
    }
};

class LoopTask {
public:
    LoopTask(const LoopJob& job, const TaskRange& range)
        : m_job(job),
          m_instructions(job.loop.instructions),
          m_range(range),
          m_kernels(blockKernelsFor(job.context)),
          m_blockRows(rowsInBlock(job.loop)),
          m_calls(m_instructions.size()),
          m_views(m_instructions.size()),
          m_columnSums(m_instructions.size())
    {
        thread_local Scratch scratch;
        m_block.numbersInColumn = paddedToLine(m_blockRows);
        std::int64_t numbers = job.loop.scratchWidth * m_block.numbersInColumn;
        for (const Instruction& instruction : m_instructions) {
            numbers += packedNumbersOf(instruction);
        }
        m_block.scratch = scratch.reserve(numbers);
        float* packed = m_block.scratch + (job.loop.scratchWidth * m_block.numbersInColumn);
        for (std::size_t index = 0; index < m_instructions.size(); ++index) {
            prepare(index, packed);
            packed += packedNumbersOf(m_instructions[index]);
        }
    }

    void run()
    {
        for (m_block.first = m_range.begin; m_block.first < m_range.end; m_block.first += m_blockRows) {
            m_block.rows = std::min(m_blockRows, m_range.end - m_block.first);

            if (!m_byRuns.empty()) {
                findRuns();
            }
            for (std::size_t index = 0; index < m_instructions.size(); ++index) {
                runInstruction(index);
            }
        }
        if (!m_byRuns.empty() && m_range.end == m_job.data.rows) {
            clearNodesBefore(m_range.end, m_job.data.arrays[m_byRuns.front()].rows);
        }
        for (std::optional<LongSums>& sums : m_columnSums) {
            if (sums) {
                sums->finish();
            }
        }
    }

private:
    std::int64_t packedNumbersOf(const Instruction& instruction) const
    {
        const Formula& formula = instruction.formula;
        return formula.kind == Primitive::Product
                   ? m_instructions[formula.reads[0]].formula.width * paddedToLine(formula.width)
                   : 0;
    }

    void prepare(std::size_t index, float* packed)
    {
        const Instruction& instruction = m_instructions[index];
        const Formula& formula = instruction.formula;
        const LoopData& data = m_job.data;
        BlockCall& call = m_calls[index];
        call.formula = &formula;
        call.dropout = dropoutOf(formula, data);
        call.keys = data.keys;
        if (formula.kind == Primitive::Product) {
            const std::int64_t depth = m_instructions[formula.reads[0]].formula.width;
            const float* weights = data.arrays[instruction.input].data;
            m_kernels.packWeights(formula.transposed ? ConstMatrix{weights, formula.width, depth}
                                                     : ConstMatrix{weights, depth, formula.width},
                                  formula.transposed, packed);
            call.packed = packed;
        } else if (reducesRuns(m_job.loop, formula.kind)) {
            m_byRuns.push_back(instruction.output);
            call.borrowedRow = m_range.task > 0 ? m_job.partOf(index, m_range.task) : nullptr;
            if (instruction.ties != none) {
                m_byRuns.push_back(instruction.ties);
                call.ties = data.arrays[instruction.ties].data;
            }
        } else if (isReduction(formula.kind)) {
            std::fill_n(ownCopyOf(index), numbersIn(data.arrays[instruction.output]), 0.0F);
            if (formula.kind == Primitive::ColumnSum) {
                m_columnSums[index].emplace(ownCopyOf(index), formula.width);
            }
        }
    }

    float* ownCopyOf(std::size_t index) const
    {
        return m_range.task == 0 ? m_job.data.arrays[m_instructions[index].output].data
                                 : m_job.partOf(index, m_range.task);
    }

    /// Nodes without edges get zeros, from the task that has the next edge.
    void clearNodesBefore(EdgeIndex edge, std::int64_t node) const
    {
        const std::int64_t first = edge == 0 ? 0 : m_job.keys()[edge - 1] + 1;
        for (std::size_t array = 0; array < m_byRuns.size() && first < node; ++array) {
            const Matrix& rows = m_job.data.arrays[m_byRuns[array]];
            std::fill(rows.row(first), rows.row(node), 0.0F);
        }
    }

    void findRuns()
    {
        const EdgeIndex* offsets = m_job.data.edges.offsets;
        const EdgeIndex end = m_block.first + m_block.rows;
        m_runs.clear();
        for (EdgeIndex edge = m_block.first; edge < end;) {
            const NodeId node = m_job.keys()[edge];
            const EdgeIndex next = std::min(offsets[node + 1], end);
            if (edge == offsets[node]) {
                clearNodesBefore(edge, node);
            }
            m_runs.push_back({.begin = static_cast<std::int32_t>(edge - m_block.first),
                              .end = static_cast<std::int32_t>(next - m_block.first),
                              .node = node,
                              .continues = edge > std::max(offsets[node], m_range.begin),
                              .borrowed = offsets[node] < m_range.begin});
            edge = next;
        }
    }

    void runInstruction(std::size_t index)
    {
        const Instruction& instruction = m_instructions[index];
        const Formula& formula = instruction.formula;
        RowView& view = m_views[index] = viewOf(instruction, m_job.data, m_block, m_views);
        view.ahead = rowsAhead(formula);

        if (formula.kind == Primitive::LookUp) {
            lookUp(instruction);
        }
        if (formula.kind == Primitive::Array || isView(formula.kind)) {
            return;
        }
        BlockCall& call = m_calls[index];
        call.rows = m_block.rows;
        for (std::size_t operand = 0; operand < call.in.size(); ++operand) {
            if (const int read = formula.reads[operand]; read != none) {
                call.in[operand] = m_views[read];
                m_views[read].ahead = 0;
            }
        }
        call.out = view;
        if (reducesRuns(m_job.loop, formula.kind)) {
            call.runs = m_runs;
            call.out.index = nullptr;
        } else if (isReduction(formula.kind)) {
            call.out.base = ownCopyOf(index);
        } else if (formula.kind == Primitive::Dropout) {
            call.firstRow = m_block.first;
            call.numbers = m_job.data.edges.numbers != nullptr ? m_job.data.edges.numbers + m_block.first : nullptr;
        }

        m_kernels.run(call);
        if (std::optional<LongSums>& sums = m_columnSums[index]) {
            sums->takeOver();
        }
        if (m_range.simulator != nullptr) {
            tellSimulator(call);
        }
    }

    void lookUp(const Instruction& instruction) const
    {
        const RowView& ids = m_views[instruction.formula.reads[1]];
        auto* rows = reinterpret_cast<std::int32_t*>(m_block.scratch + (instruction.scratch * m_block.numbersInColumn));
        for (std::int64_t row = 0; row < m_block.rows; ++row) {
            rows[row] = static_cast<std::int32_t>(*ids.row(row));
        }
    }

    /// As many rows as make up the lines to prefetch, unless the edges end before them.
    std::int64_t rowsAhead(const Formula& formula) const
    {
        const bool scattered =
            !m_job.loop.bySource && (formula.kind == Primitive::AtSource || formula.kind == Primitive::SumAtSource);
        const std::int64_t rows = m_job.context.prefetchLines * floatsPerLine / paddedToLine(formula.width);
        return scattered && m_block.first + m_block.rows + rows <= m_job.data.rows ? rows : 0;
    }

    /// The rows that the instruction has just read and written, scratch and all.
    void tellSimulator(const BlockCall& call) const
    {
        CacheSimulator& simulator = *m_range.simulator;
        const EdgeOrder& edges = m_job.data.edges;
        const auto touch = [&](const RowView& rows, std::int64_t row, Traffic traffic) {
            if (rows.index != nullptr) {
                simulator.touch(rows.index + row, sizeof(NodeId), Traffic::Indices);
            }
            // As in the other kernels, a bias is left out.
            if (rows.stride > 0) {
                simulator.touch(rows.row(row), rows.width * sizeof(float), traffic);
            }
        };
        for (std::int64_t row = 0; row < call.rows; ++row) {
            if (edges.sources != nullptr) {
                simulator.follow(edges.sources[m_block.first + row], edges.targets[m_block.first + row]);
            }
            for (const RowView& operand : call.in) {
                touch(operand, row, Traffic::Features);
            }
            if (!isReduction(call.formula->kind) || call.out.index != nullptr) {
                touch(call.out, row, Traffic::Output);
            }
        }
        for (const NodeRun& run : call.runs) {
            touch(call.out, run.node, Traffic::Output);
        }
        if (call.formula->kind == Primitive::Product || call.formula->kind == Primitive::OuterSum) {
            simulator.touch(call.packed != nullptr ? call.packed : call.out.base,
                            call.in[0].width * call.out.width * sizeof(float));
        }
    }

    const LoopJob& m_job;
    const std::vector<Instruction>& m_instructions;
    const TaskRange& m_range;
    BlockKernels m_kernels;
    std::int64_t m_blockRows;
    BlockPlace m_block;
    std::vector<BlockCall> m_calls;
    std::vector<RowView> m_views;
    std::vector<std::optional<LongSums>> m_columnSums;
    std::vector<int> m_byRuns; ///< the arrays with a row for each node that the edges are ordered by
    std::vector<NodeRun> m_runs;
};

/// Adds what a task found for a node that an earlier task began.
void mergeBorrowedRow(const LoopJob& job, const Instruction& instruction, const float* borrowed, NodeId node)
{
    const Primitive kind = instruction.formula.kind;
    const int width = instruction.formula.width;
    float* row = job.data.arrays[instruction.output].row(node);
    float* ties = instruction.ties != none ? job.data.arrays[instruction.ties].row(node) : nullptr;
    for (int column = 0; column < width; ++column) {
        const float before = row[column];
        if (kind == Primitive::SumAtTarget || kind == Primitive::SumAtSource) {
            row[column] += borrowed[column];
        } else {
            row[column] = kind == Primitive::LargestAtTarget ? std::max(before, borrowed[column])
                                                             : std::min(before, borrowed[column]);
        }
        if (ties != nullptr) {
            ties[column] = (before == row[column] ? ties[column] : 0) +
                           (borrowed[column] == row[column] ? borrowed[width + column] : 0);
        }
    }
}

void mergeTask(const LoopJob& job, int task, EdgeIndex firstEdge)
{
    for (std::size_t index = 0; index < job.loop.instructions.size(); ++index) {
        const Instruction& instruction = job.loop.instructions[index];
        if (reducesAnywhere(job.loop, instruction.formula.kind)) {
            const Matrix total = job.data.arrays[instruction.output];
            pointwise(job.context, {total.data, total.rows, total.columns}, {.addend = job.partOf(index, task)}, total);
        } else if (isReduction(instruction.formula.kind) && job.keys()[firstEdge] == job.keys()[firstEdge - 1]) {
            mergeBorrowedRow(job, instruction, job.partOf(index, task), job.keys()[firstEdge]);
        }
    }
}

TaskBounds splitLoop(const KernelContext& context, const BlockLoop& loop, std::int64_t rows)
{
    std::int64_t cost = 0;
    bool copies = false;
    for (const Instruction& instruction : loop.instructions) {
        const Formula& formula = instruction.formula;
        const bool multiplies = formula.kind == Primitive::Product || formula.kind == Primitive::OuterSum;
        cost += std::int64_t{formula.width} *
                (multiplies ? 1 + (loop.instructions[formula.reads[0]].formula.width / 8) : 1);
        copies = copies || (reducesAnywhere(loop, formula.kind) &&
                            (formula.kind == Primitive::SumAtSource || formula.kind == Primitive::SumAtIndex));
    }
    // Each task packs the weights, so only long ones are cut further to even out the threads.
    constexpr std::int64_t rowsWorthPacking = 4096;
    const auto tasksPerThread =
        static_cast<int>(std::clamp<std::int64_t>(rows / context.threads / rowsWorthPacking, 1, copies ? 1 : 8));
    TaskBounds bounds = splitEvenly(context, rows, cost, tasksPerThread);
    // No task may be empty, unless it is the only one.
    bounds.erase(std::ranges::unique(bounds).begin(), bounds.end());
    bounds.resize(std::max<std::size_t>(bounds.size(), 2));
    return bounds;
}

} // namespace

void runBlockLoop(const KernelContext& context, const BlockLoop& loop, const LoopData& data)
{
    const TaskBounds bounds = splitLoop(context, loop, data.rows);
    const int tasks = static_cast<int>(bounds.size()) - 1;
    LoopJob job{context, loop, data};
    for (const Instruction& instruction : loop.instructions) {
        job.ofTasks.push_back(isReduction(instruction.formula.kind) && tasks > 1
                                  ? data.room((tasks - 1) * job.numbersOfTask(instruction))
                                  : nullptr);
    }
    runTasks(context, bounds, [&job](const TaskRange& range) { LoopTask(job, range).run(); });
    for (int task = 1; task < tasks; ++task) {
        mergeTask(job, task, bounds[task]);
        if (context.cuts != nullptr && data.edges.targets != nullptr) {
            // The check looks at the nodes that two tasks share.
            for (const Instruction& instruction : loop.instructions) {
                if (reducesRuns(loop, instruction.formula.kind)) {
                    (*context.cuts)[data.arrays[instruction.output].rows].insert(job.keys()[bounds[task]]);
                }
            }
        }
    }
}

} // namespace gnnscope
