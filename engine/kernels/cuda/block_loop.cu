// Fused operators with products. The loop's instructions run one kernel after another on a chunk of rows, so the memory
// that they need does not grow with the graph. Chunks run in order, and so add to a shared row in a fixed order.

#include "engine/kernels/cuda/row_formulas.cuh"

#include <vector>

namespace gnnscope::cuda {
namespace {

/// One instruction on one chunk.
struct ChunkCall {
    Formula formula;
    std::int64_t first;
    std::int64_t rows;
    RowView a;
    RowView b;
    RowView c;
    RowView d;
    RowView out;
    PassDropout dropout;
    const EdgeRow* numbers;
    bool inFours = false;
};

void computeRows(ChunkCall call)
{
    call.inFours = goesByPlace(call.formula.kind) && fitsInFours(call.out, std::array{call.a, call.b, call.c, call.d});
    forEachRow(call.rows, call.out.width / (call.inFours ? 4 : 1),
               [=] __device__(const Team& team, std::int64_t row) { computeRow(call, row, team.lane, team.size); });
}

/// For a library, which needs rows without gaps. With `factor`, their products.
ConstMatrix copiedRows(ChunkCall call, const RowView& rows, const RowView& factor, float* room)
{
    call.formula = {.kind = factor.base != nullptr ? Primitive::Multiply : Primitive::Copy};
    call.a = rows;
    call.b = factor;
    call.c = call.d = {};
    call.out = {room, rows.width, rows.width};
    computeRows(call);
    return {room, call.rows, rows.width};
}

/// The team of a node's first edge in the chunk reduces all of them.
void reduceRuns(const ChunkCall& call, const EdgeIndex* offsets, const NodeId* keys, float* ties)
{
    forEachRow(call.rows, call.out.width, [=] __device__(const Team& team, std::int64_t first) {
        const NodeId node = keys[call.first + first];
        const bool begins = offsets[node] == call.first + first;
        const std::int64_t end = std::min(offsets[node + 1] - call.first, std::int64_t{call.rows});
        for (int column = team.lane; (begins || first == 0) && column < call.out.width; column += team.size) {
            const std::int64_t start = node * call.out.width;
            reduceColumn(call, first, end, column, begins, call.out.base + start,
                         ties != nullptr ? ties + start : nullptr);
        }
    });
}

class ChunkRunner {
public:
    ChunkRunner(CudaGpu& gpu, const BlockLoop& loop, const LoopData& data)
        : m_gpu(gpu),
          m_loop(loop),
          m_data(data),
          m_chunkRows(std::min(gpu.tuning.rowsInChunk, data.rows)),
          m_views(loop.instructions.size())
    {
        std::int64_t widest = 0;
        std::int64_t largestSum = 0;
        for (const Instruction& instruction : loop.instructions) {
            const Formula& formula = instruction.formula;
            widest = std::max<std::int64_t>(widest, formula.width);
            if (formula.kind == Primitive::OuterSum || formula.kind == Primitive::ColumnSum) {
                largestSum = std::max(largestSum, std::int64_t{formula.width} * formula.height);
            }
        }
        // Every column starts on a boundary that wide loads allow.
        m_chunk.numbersInColumn = dividedUp(m_chunkRows, 4) * 4;
        m_chunk.scratch = data.room((((2 * widest) + loop.scratchWidth) * m_chunk.numbersInColumn) + largestSum);
        m_left = m_chunk.scratch + (loop.scratchWidth * m_chunk.numbersInColumn);
        m_right = m_left + (widest * m_chunk.numbersInColumn);
        m_sum = m_right + (widest * m_chunk.numbersInColumn);
    }

    void run()
    {
        for (m_chunk.first = 0; m_chunk.first < m_data.rows; m_chunk.first += m_chunkRows) {
            m_chunk.rows = std::min(m_chunkRows, m_data.rows - m_chunk.first);
            for (std::size_t index = 0; index < m_views.size(); ++index) {
                m_views[index] = viewOf(m_loop.instructions[index], m_data, m_chunk, m_views);
                runInstruction(m_loop.instructions[index], m_views[index]);
            }
        }
    }

private:
    void runInstruction(const Instruction& instruction, const RowView& result)
    {
        const Formula& formula = instruction.formula;
        const auto operand = [&](int place) {
            return formula.reads.at(place) != none ? m_views[formula.reads.at(place)] : RowView();
        };
        const ChunkCall call{formula,
                             m_chunk.first,
                             m_chunk.rows,
                             operand(0),
                             operand(1),
                             operand(2),
                             operand(3),
                             result,
                             m_gpu.dropoutFor(dropoutOf(formula, m_data), m_data.seed),
                             m_data.edges.numbers};
        if (formula.kind == Primitive::Product) {
            multiply(call, m_data.arrays[instruction.input].data);
        } else if (formula.kind == Primitive::ColumnSum || formula.kind == Primitive::OuterSum) {
            sumAllRows(call);
        } else if (reducesByNode(formula.kind)) {
            const EdgeOrder& edges = m_data.edges;
            reduceRuns(call, edges.offsets, m_loop.bySource ? edges.sources : edges.targets,
                       instruction.ties != none ? m_data.arrays[instruction.ties].data : nullptr);
        } else if (doesWork(formula.kind)) {
            computeRows(call);
        }
    }

    /// A short last chunk is multiplied at full size too. Another size might get another algorithm, and the backward
    /// pass of a maximum needs the very numbers of the forward pass again.
    void multiply(ChunkCall call, const float* weights)
    {
        const ConstMatrix input{copiedRows(call, call.a, {}, m_left).data, m_chunkRows, call.a.width};
        const Matrix product{m_right, m_chunkRows, call.out.width};
        if (call.formula.transposed) {
            m_gpu.transformBackward(input, {weights, product.columns, input.columns}, product);
        } else {
            m_gpu.transform(input, {weights, input.columns, product.columns}, {}, product);
        }
        call.a = {product.data, product.columns, product.columns};
        computeRows(call);
    }

    void sumAllRows(const ChunkCall& call)
    {
        const Matrix part{m_sum, call.formula.height, call.out.width};
        if (call.formula.kind == Primitive::ColumnSum) {
            m_gpu.columnSums(copiedRows(call, call.a, call.b, m_left), part.data);
        } else {
            const ConstMatrix input = copiedRows(call, call.a, {}, m_left);
            m_gpu.weightGradient(input, copiedRows(call, call.b, {}, m_right), part);
        }
        m_gpu.pointwise({call.out.base, part.rows, part.columns}, {.addend = part.data},
                        {call.out.base, part.rows, part.columns});
    }

    CudaGpu& m_gpu;
    const BlockLoop& m_loop;
    const LoopData& m_data;
    std::int64_t m_chunkRows;
    BlockPlace m_chunk;
    std::vector<RowView> m_views;
    // Room for the two sides of a product, and for one chunk's part of a sum.
    float* m_left = nullptr;
    float* m_right = nullptr;
    float* m_sum = nullptr;
};

} // namespace

void CudaGpu::runBlockLoop(const BlockLoop& loop, const LoopData& data)
{
    for (const Instruction& instruction : loop.instructions) {
        for (const int array : {instruction.output, instruction.ties}) {
            if (array != none && isReduction(instruction.formula.kind)) {
                fillWithZeros(data.arrays[array]);
            }
        }
    }
    if (data.rows > 0 && !runAsOneKernel(loop, data)) {
        ChunkRunner(*this, loop, data).run();
    }
}

} // namespace gnnscope::cuda
