// The baseline for sums: cuSPARSE, with its descriptors and preprocessing kept, and the fastest of its algorithms.
#include "engine/kernels/cuda/cuda_gpu.h"

#include "engine/kernels/cuda/sparse_operands.h"

#include <chrono>

namespace gnnscope::cuda {
namespace {

/// One algorithm at one width. Preprocessing ties a matrix's descriptor to one buffer, so each has its own.
class Product {
public:
    Product(cusparseHandle_t library, const LibraryMatrix& matrix, cusparseSpMMAlg_t algorithm, ConstMatrix input,
            Matrix output)
        : m_library(library), m_algorithm(algorithm), m_operands(matrix, input, output)
    {
    }

    /// False if the library lacks this algorithm for these operands.
    bool prepare(const GpuAllocator& allocate)
    {
        std::size_t bytes = 0;
        const cusparseStatus_t status = call(cusparseSpMM_bufferSize, &bytes);
        if (status == CUSPARSE_STATUS_NOT_SUPPORTED) {
            return false;
        }
        checkSparse(status);
        m_buffer = allocate(std::max<std::size_t>(bytes, 1));
        checkSparse(call(cusparseSpMM_preprocess, m_buffer.get()));
        return true;
    }

    void run(ConstMatrix input, Matrix output)
    {
        checkSparse(cusparseDnMatSetValues(m_operands.input.handle, const_cast<float*>(input.data)));
        checkSparse(cusparseDnMatSetValues(m_operands.output.handle, output.data));
        checkSparse(call(cusparseSpMM, m_buffer.get()));
    }

private:
    template <class Function, class Last>
    cusparseStatus_t call(Function function, Last last)
    {
        const float one = 1;
        const float zero = 0;
        return function(m_library, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                        m_operands.matrix.handle, m_operands.input.handle, &zero, m_operands.output.handle, CUDA_R_32F,
                        m_algorithm, last);
    }

    cusparseHandle_t m_library;
    cusparseSpMMAlg_t m_algorithm;
    SparseOperands m_operands;
    GpuMemory m_buffer;
};

class CusparseSum final : public LibrarySum {
public:
    CusparseSum(CudaGpu& gpu, const LibraryMatrix& matrix) : m_gpu(gpu), m_matrix(matrix)
    {
        checkSparse(cusparseCreate(&m_library.handle));
        checkSparse(cusparseSetStream(m_library.handle, stream()));
    }

    void run(ConstMatrix input, Matrix output) override
    {
        if (m_matrix.entries == 0) {
            m_gpu.fillWithZeros(output);
            return;
        }
        std::unique_ptr<Product>& product = m_byShape[{input.rows, output.rows, input.columns}];
        if (!product) {
            product = fastest(input, output);
        }
        product->run(input, output);
    }

private:
    std::unique_ptr<Product> fastest(ConstMatrix input, Matrix output)
    {
        using Clock = std::chrono::steady_clock;
        constexpr int trials = 5;
        std::unique_ptr<Product> best;
        Clock::duration shortest = Clock::duration::max();
        for (const cusparseSpMMAlg_t algorithm :
             {CUSPARSE_SPMM_ALG_DEFAULT, CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
            auto product = std::make_unique<Product>(m_library.handle, m_matrix, algorithm, input, output);
            if (!product->prepare(m_gpu.allocator())) {
                continue;
            }
            Clock::duration own = Clock::duration::max();
            for (int trial = 0; trial < trials; ++trial) {
                const Clock::time_point start = Clock::now();
                product->run(input, output);
                m_gpu.wait();
                own = std::min(own, Clock::now() - start);
            }
            if (own < shortest) {
                shortest = own;
                best = std::move(product);
            }
        }
        if (!best) {
            checkSparse(CUSPARSE_STATUS_NOT_SUPPORTED);
        }
        return best;
    }

    CudaGpu& m_gpu;
    LibraryMatrix m_matrix;
    Owned<cusparseHandle_t, cusparseDestroy> m_library;
    std::map<std::array<std::int64_t, 3>, std::unique_ptr<Product>> m_byShape;
};

} // namespace

std::unique_ptr<LibrarySum> CudaGpu::prepareLibrarySum(const LibraryMatrix& matrix)
{
    return std::make_unique<CusparseSum>(*this, matrix);
}

} // namespace gnnscope::cuda
