// Our products and our sum against those of oneDNN and MKL, which come with libtorch. MKL's headers do not, so the few
// functions are looked up by name.
#include "engine/graph/generators.h"
#include "engine/kernels/cpu/aggregate.h"
#include "engine/kernels/cpu/dense.h"
#include "tests/benchmarks/kernel_races.h"

#include <dlfcn.h>
#include <dnnl.hpp>

#include <cmath>

namespace gnnscope::benchmark {
namespace {

template <class Function>
Function* functionNamed(const char* name)
{
    void* found = dlsym(RTLD_DEFAULT, name);
    if (found == nullptr) {
        throw std::runtime_error(std::format("{} is not installed", name));
    }
    return reinterpret_cast<Function*>(found);
}

/// result = left × right, where either may be stored as its transpose.
struct Multiplication {
    ConstMatrix left;
    bool leftTransposed;
    ConstMatrix right;
    bool rightTransposed;
    Matrix result;

    std::int64_t depth() const { return leftTransposed ? left.rows : left.columns; }
};

/// Its matmul primitive, made once. Its `sgemm` is several times slower.
std::function<void()> inOneDnn(const Multiplication& product)
{
    const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    const auto memoryOf = [&](ConstMatrix matrix, bool transposed) {
        using Memory = dnnl::memory;
        const Memory::dims sizes =
            transposed ? Memory::dims{matrix.columns, matrix.rows} : Memory::dims{matrix.rows, matrix.columns};
        return Memory({sizes, Memory::data_type::f32, transposed ? Memory::format_tag::ba : Memory::format_tag::ab},
                      engine, const_cast<float*>(matrix.data));
    };
    const dnnl::memory left = memoryOf(product.left, product.leftTransposed);
    const dnnl::memory right = memoryOf(product.right, product.rightTransposed);
    const dnnl::memory result = memoryOf(Operands::read(product.result), false);
    const dnnl::matmul multiply(
        dnnl::matmul::primitive_desc(engine, left.get_desc(), right.get_desc(), result.get_desc()));
    return [=, stream = dnnl::stream(engine)]() mutable {
        multiply.execute(stream, {{DNNL_ARG_SRC, left}, {DNNL_ARG_WEIGHTS, right}, {DNNL_ARG_DST, result}});
        stream.wait();
    };
}

constexpr int mklRowMajor = 101;

void multiplyInMkl(const Multiplication& product)
{
    constexpr int plain = 111;
    constexpr int transposed = 112;
    static auto* const multiply = functionNamed<void(int, int, int, int, int, int, float, const float*, int,
                                                     const float*, int, float, float*, int)>("cblas_sgemm");
    const auto size = [](std::int64_t count) { return static_cast<int>(count); };
    multiply(mklRowMajor, product.leftTransposed ? transposed : plain, product.rightTransposed ? transposed : plain,
             size(product.result.rows), size(product.result.columns), size(product.depth()), 1, product.left.data,
             size(product.left.columns), product.right.data, size(product.right.columns), 0, product.result.data,
             size(product.result.columns));
}

/// MKL's inspector-executor, which has been told the width and that many products will follow.
class MklSum {
public:
    MklSum(const Graph& graph, int width)
        : m_offsets(graph.offsets.begin(), graph.offsets.end()), m_weights(graph.edgeCount(), 1), m_width(width)
    {
        constexpr int expectedCalls = 1000;
        functionNamed<int(void**, int, int, int, const int*, const int*, const int*, const float*)>(
            "mkl_sparse_s_create_csr")(&m_matrix, 0, graph.nodeCount(), graph.nodeCount(), m_offsets.data(),
                                       m_offsets.data() + 1, graph.sources.data(), m_weights.data());
        functionNamed<int(void*, int, Description, int, int, int)>("mkl_sparse_set_mm_hint")(
            m_matrix, notTransposed, {}, mklRowMajor, width, expectedCalls);
        functionNamed<int(void*)>("mkl_sparse_optimize")(m_matrix);
    }
    ~MklSum() { m_destroy(m_matrix); }
    MklSum(const MklSum&) = delete;
    MklSum& operator=(const MklSum&) = delete;

    void run(ConstMatrix input, Matrix output) const
    {
        m_multiply(notTransposed, 1, m_matrix, {}, mklRowMajor, input.data, m_width, m_width, 0, output.data, m_width);
    }

private:
    /// Of a general matrix.
    struct Description {
        int type = 20;
        int triangle = 42;
        int diagonal = 50;
    };
    using Multiply = int(int, float, void*, Description, int, const float*, int, int, float, float*, int);
    static constexpr int notTransposed = 10;

    Multiply* m_multiply = functionNamed<Multiply>("mkl_sparse_s_mm");
    int (*m_destroy)(void*) = functionNamed<int(void*)>("mkl_sparse_destroy");
    std::vector<int> m_offsets;
    std::vector<float> m_weights;
    int m_width;
    void* m_matrix = nullptr;
};

/// Our lead. Both write `result`, and must agree on it.
std::string leadOver(Report& report, const std::function<void()>& library, const std::function<void()>& ours,
                     Matrix result)
{
    const std::span numbers(result.data, result.rows * result.columns);
    ours();
    const std::vector<float> expected(numbers.begin(), numbers.end());
    std::ranges::fill(numbers, 0.0F);
    library();
    if (!std::ranges::equal(numbers, expected,
                            [](float found, float wanted) { return std::abs(found - wanted) <= 1e-2 * wanted; })) {
        throw std::runtime_error("a library gave another result than our kernel");
    }
    const double lead = duel(timed(library), timed(ours));
    return report.target(formatRatio(lead), lead >= 1);
}

} // namespace

void libraries(Report& report, const std::string& /*file*/)
{
    const KernelContext context{.threads = threads, .balance = true, .prefetchLines = 128};
    functionNamed<void(int)>("omp_set_num_threads")(threads);
    report.table({"Our lead, at width 128", "Over MKL", "Over oneDNN"});
    Operands tall(200'000);
    const ConstMatrix input = Operands::read(tall.input);
    const ConstMatrix other = Operands::read(tall.filled(input.rows));
    const ConstMatrix weights = Operands::read(tall.filled(Operands::width));
    const Matrix ofWeights = tall.filled(Operands::width);
    const auto row = [&](const std::string& name, const Multiplication& product, const std::function<void()>& ours) {
        Report::row({name,
                     leadOver(
                         report, [&] { multiplyInMkl(product); }, ours, product.result),
                     leadOver(report, inOneDnn(product), ours, product.result)});
    };
    row("A matrix multiplication of 200,000 rows", {input, false, weights, false, tall.output},
        [&] { transform(context, input, weights, {}, tall.output); });
    row("Its input's gradient", {input, false, weights, true, tall.output},
        [&] { transformBackward(context, input, weights, tall.output); });
    row("Its weights' gradient", {input, true, other, false, ofWeights},
        [&] { weightGradient(context, input, other, ofWeights); });
    for (const NamedGraph& named : largeGraphs) {
        const Graph graph = generate(named.name, 0).value_or(Dataset()).graph;
        const std::vector<float> ones(graph.sources.size(), 1);
        const Operands rows(graph.nodeCount());
        const MklSum sum(graph, Operands::width);
        const auto ours = [&] {
            aggregateSum(context, {graph.offsets.data(), graph.sources.data(), ones.data()}, Operands::read(rows.input),
                         {}, rows.output);
        };
        Report::row(
            {std::format("A weighted sum, {}", named.title),
             leadOver(report, [&] { sum.run(Operands::read(rows.input), rows.output); }, ours, rows.output), ""});
    }
}

} // namespace gnnscope::benchmark
