// Fused operators on a GPU. The loop's instructions run one kernel after another on a chunk of rows, so the memory
// that they need does not grow with the graph. Chunks run in order, and so add to a shared row in a fixed order.

#include "engine/kernels/cuda/launch.cuh"

#include <numbers>
#include <vector>

namespace gnnscope::cuda {
namespace {

#include "engine/kernels/interface/mappings-inl.h"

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
    Dropout dropout;
    const EdgeRow* numbers;
};

/// Zero for an operand that is missing. A narrow one has a number for each head.
__device__ float numberAt(const RowView& rows, std::int64_t row, int column, std::int64_t width)
{
    return rows.base == nullptr ? 0 : rows.row(row)[rows.width == width ? column : column / (width / rows.width)];
}

/// a × b, or a alone.
__device__ float termAt(const ChunkCall& call, std::int64_t row, std::int64_t column)
{
    return call.a.row(row)[column] *
           (call.b.base != nullptr ? numberAt(call.b, row, static_cast<int>(column), call.a.width) : 1);
}

__device__ float sumOfTerms(const ChunkCall& call, std::int64_t row, std::int64_t first, std::int64_t step,
                            std::int64_t count)
{
    float sum = 0;
    for (std::int64_t term = 0; term < count; ++term) {
        sum += termAt(call, row, first + (term * step));
    }
    return sum;
}

__device__ float largestOf(const float* numbers, std::int64_t count)
{
    float largest = numbers[0];
    for (std::int64_t column = 1; column < count; ++column) {
        largest = fmaxf(largest, numbers[column]);
    }
    return largest;
}

/// For an instruction that works on each row alone. Of a product, a is what cuBLAS gave.
__device__ float resultAt(const ChunkCall& call, std::int64_t row, int column)
{
    const Formula& formula = call.formula;
    const std::int64_t width = call.out.width;
    const float* a = call.a.row(row);
    const auto at = [&](const RowView& rows) { return numberAt(rows, row, column, width); };
    float slope = 0;
    switch (formula.kind) {
    case Primitive::Add:
    case Primitive::Product:
        return a[column] + at(call.b) + at(call.c) + at(call.d);
    case Primitive::Multiply:
        return (a[column] * at(call.b)) + at(call.c);
    case Primitive::Relu:
        return a[column] < 0 ? 0 : a[column];
    case Primitive::Map:
    case Primitive::Slope: {
        const bool maps = formula.kind == Primitive::Map;
        if (!maps && formula.mapping.kind == Mapping::Kind::Sigmoid) {
            return a[column] * (1 - a[column]) * at(call.b);
        }
        const float value =
            mapNumber(formula.mapping.kind, static_cast<float>(formula.mapping.scale),
                      static_cast<float>(formula.mapping.shift), a[column] + (maps ? at(call.b) : 0), slope);
        return maps ? value : slope * at(call.b);
    }
    case Primitive::Gate:
        return at(call.b) > 0 ? a[column] : 0;
    case Primitive::Match:
        return a[column] == at(call.b) ? at(call.c) : 0;
    case Primitive::Dropout:
        return a[column] *
               call.dropout.factorAt(
                   ((call.numbers != nullptr ? call.numbers[call.first + row] : call.first + row) * width) + column);
    case Primitive::Copy:
    case Primitive::Spread:
        return at(call.a);
    case Primitive::Join:
        return column < call.a.width ? a[column] : call.b.row(row)[column - call.a.width];
    case Primitive::Place:
        return column >= formula.first && column < formula.first + call.a.width ? a[column - formula.first] : 0;
    case Primitive::HeadSum:
        return sumOfTerms(call, row, column * (call.a.width / width), 1, call.a.width / width);
    case Primitive::Fold:
        return sumOfTerms(call, row, column, width, call.a.width / width);
    case Primitive::Repeat:
        return a[column % call.a.width];
    case Primitive::Largest:
        return largestOf(a, call.a.width);
    case Primitive::Array:
    case Primitive::AtSource:
    case Primitive::AtTarget:
    case Primitive::Everywhere:
    case Primitive::LookUp:
    case Primitive::Columns:
    case Primitive::Equality:
    case Primitive::SumAtTarget:
    case Primitive::LargestAtTarget:
    case Primitive::SmallestAtTarget:
    case Primitive::Ties:
    case Primitive::SumAtSource:
    case Primitive::SumAtIndex:
    case Primitive::ColumnSum:
    case Primitive::OuterSum:
        break;
    }
    return 0;
}

void computeRows(const ChunkCall& call)
{
    forEachRow(call.rows, call.out.width, [=] __device__(const Team& team, std::int64_t row) {
        for (int column = team.lane; column < call.out.width; column += team.size) {
            const float result = resultAt(call, row, column);
            call.out.row(row)[column] = call.formula.relu && result < 0 ? 0 : result;
        }
    });
}

/// For a library, which needs rows without gaps. With `factor`, their products.
ConstMatrix copiedRows(ChunkCall call, const RowView& rows, const RowView& factor, float* room)
{
    call.formula = {.kind = factor.base != nullptr ? Primitive::Multiply : Primitive::Copy};
    call.a = rows;
    call.b = factor;
    call.c = {};
    call.out = {room, rows.width, rows.width};
    computeRows(call);
    return {room, call.rows, rows.width};
}

void markEqualities(const ChunkCall& call)
{
    forEachNumber(call.rows * call.out.width, [=] __device__(std::int64_t place) {
        const std::int64_t row = place / call.out.width;
        const std::int64_t first = place % call.out.width * bitsInWord;
        std::uint32_t word = 0;
        for (int bit = 0; bit < bitsInWord && first + bit < call.a.width; ++bit) {
            word |= (call.a.row(row)[first + bit] == call.b.row(row)[first + bit] ? 1U : 0U) << bit;
        }
        reinterpret_cast<std::uint32_t*>(call.out.base)[place] = word;
    });
}

void lookUpRows(const ChunkCall& call, std::int32_t* rows)
{
    forEachNumber(call.rows,
                  [=] __device__(std::int64_t row) { rows[row] = static_cast<std::int32_t>(*call.b.row(row)); });
}

/// Rows of a table are shared in no order, so this alone uses atomics, and its last bits may differ between runs.
void sumIntoTable(const ChunkCall& call)
{
    forEachRow(call.rows, call.out.width, [=] __device__(const Team& team, std::int64_t row) {
        for (int column = team.lane; column < call.out.width; column += team.size) {
            atomicAdd(call.out.row(row) + column, call.a.row(row)[column]);
        }
    });
}

/// Of one column of a node's edges in the chunk. Unless the node `begins` there, an earlier chunk has left a result.
__device__ void findExtreme(const ChunkCall& call, std::int64_t first, std::int64_t end, int column, bool begins,
                            float* result, float* ties)
{
    const float sign = call.formula.kind == Primitive::SmallestAtTarget ? -1 : 1;
    float held = begins ? -INFINITY : sign * *result;
    float count = ties != nullptr ? *ties : 0;
    for (std::int64_t row = first; row < end; ++row) {
        const float term = sign * call.a.row(row)[column];
        count = term > held ? 1 : count + (term == held ? 1.0F : 0.0F);
        held = fmaxf(held, term);
    }
    *result = sign * held;
    if (ties != nullptr) {
        *ties = count;
    }
}

/// The team of a node's first edge in the chunk reduces all of them.
void reduceRuns(const ChunkCall& call, const EdgeIndex* offsets, const NodeId* keys, float* ties)
{
    const bool sums = call.formula.kind == Primitive::SumAtTarget || call.formula.kind == Primitive::SumAtSource;
    forEachRow(call.rows, call.out.width, [=] __device__(const Team& team, std::int64_t first) {
        const NodeId node = keys[call.first + first];
        const bool begins = offsets[node] == call.first + first;
        const std::int64_t end = std::min(offsets[node + 1] - call.first, std::int64_t{call.rows});
        for (int column = team.lane; (begins || first == 0) && column < call.out.width; column += team.size) {
            const std::int64_t place = (node * call.out.width) + column;
            if (!sums) {
                findExtreme(call, first, end, column, begins, call.out.base + place,
                            ties != nullptr ? ties + place : nullptr);
                continue;
            }
            float sum = 0;
            for (std::int64_t row = first; row < end; ++row) {
                sum += termAt(call, row, column);
            }
            call.out.base[place] += sum;
        }
    });
}

class ChunkRunner {
public:
    ChunkRunner(CudaGpu& gpu, const BlockLoop& loop, const LoopData& data)
        : m_gpu(gpu),
          m_loop(loop),
          m_data(data),
          m_chunkRows(std::min(gpu.rowsInChunk, data.rows)),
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
            for (const int array : {instruction.output, instruction.ties}) {
                if (array != none && isReduction(formula.kind)) {
                    gpu.fillWithZeros(data.arrays[array]);
                }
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
                             dropoutOf(formula, m_data),
                             m_data.edges.numbers};
        if (formula.kind == Primitive::LookUp) {
            lookUpRows(call, const_cast<std::int32_t*>(result.index));
        } else if (formula.kind == Primitive::Product) {
            multiply(call, m_data.arrays[instruction.input].data);
        } else if (formula.kind == Primitive::Equality) {
            markEqualities(call);
        } else if (formula.kind == Primitive::SumAtIndex) {
            sumIntoTable(call);
        } else if (formula.kind == Primitive::ColumnSum || formula.kind == Primitive::OuterSum) {
            sumAllRows(call);
        } else if (isReduction(formula.kind)) {
            const EdgeOrder& edges = m_data.edges;
            reduceRuns(call, edges.offsets, m_loop.bySource ? edges.sources : edges.targets,
                       instruction.ties != none ? m_data.arrays[instruction.ties].data : nullptr);
        } else if (formula.kind != Primitive::Array && !isView(formula.kind)) {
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
    ChunkRunner(*this, loop, data).run();
}

} // namespace gnnscope::cuda
