// The baseline for sums: cuSPARSE, with its descriptors and preprocessing kept, and the fastest of its algorithms.
#include "engine/kernels/cuda/cuda_gpu.h"

#include <cusparse.h>

#include <chrono>
#include <stdexcept>

namespace gnnscope::cuda {
namespace {

void checkSparse(cusparseStatus_t status)
{
    if (status != CUSPARSE_STATUS_SUCCESS) {
        throw std::runtime_error(std::string("cuSPARSE failed: ") + cusparseGetErrorString(status));
    }
}

/// Owns one of cuSPARSE's handles.
template <class Pointer, auto destroy>
struct Owned {
    Owned() = default;
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned()
    {
        if (handle != nullptr) {
            destroy(handle);
        }
    }

    Pointer handle = nullptr;
};

struct Csr {
    const std::int32_t* offsets;
    const NodeId* sources;
    const float* weights;
    NodeId nodes;
    EdgeIndex edges;
};

/// One algorithm at one width. Preprocessing ties a matrix's descriptor to one buffer, so each has its own.
class Product {
public:
    Product(cusparseHandle_t library, const Csr& csr, cusparseSpMMAlg_t algorithm, ConstMatrix input, Matrix output)
        : m_library(library), m_algorithm(algorithm)
    {
        checkSparse(cusparseCreateConstCsr(&m_matrix.handle, csr.nodes, csr.nodes, csr.edges, csr.offsets, csr.sources,
                                           csr.weights, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                           CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
        checkSparse(cusparseCreateDnMat(&m_input.handle, csr.nodes, input.columns, input.columns,
                                        const_cast<float*>(input.data), CUDA_R_32F, CUSPARSE_ORDER_ROW));
        checkSparse(cusparseCreateDnMat(&m_output.handle, csr.nodes, output.columns, output.columns, output.data,
                                        CUDA_R_32F, CUSPARSE_ORDER_ROW));
    }

    /// False if the library lacks this algorithm for these operands.
    bool prepare()
    {
        std::size_t bytes = 0;
        const cusparseStatus_t status = call(cusparseSpMM_bufferSize, &bytes);
        if (status == CUSPARSE_STATUS_NOT_SUPPORTED) {
            return false;
        }
        checkSparse(status);
        m_buffer = allocateOnDevice(std::max<std::size_t>(bytes, 1));
        checkSparse(call(cusparseSpMM_preprocess, m_buffer.get()));
        return true;
    }

    void run(ConstMatrix input, Matrix output)
    {
        checkSparse(cusparseDnMatSetValues(m_input.handle, const_cast<float*>(input.data)));
        checkSparse(cusparseDnMatSetValues(m_output.handle, output.data));
        checkSparse(call(cusparseSpMM, m_buffer.get()));
    }

private:
    template <class Function, class Last>
    cusparseStatus_t call(Function function, Last last)
    {
        const float one = 1;
        const float zero = 0;
        return function(m_library, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                        m_matrix.handle, m_input.handle, &zero, m_output.handle, CUDA_R_32F, m_algorithm, last);
    }

    cusparseHandle_t m_library;
    cusparseSpMMAlg_t m_algorithm;
    Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat> m_matrix;
    Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat> m_input;
    Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat> m_output;
    DeviceMemory m_buffer;
};

class CusparseSum final : public LibrarySum {
public:
    CusparseSum(Gpu& gpu, const Csr& csr) : m_gpu(gpu), m_csr(csr) { checkSparse(cusparseCreate(&m_library.handle)); }

    void run(ConstMatrix input, Matrix output) override
    {
        if (m_csr.edges == 0) {
            m_gpu.fillWithZeros(output);
            return;
        }
        std::unique_ptr<Product>& product = m_byWidth[input.columns];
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
            auto product = std::make_unique<Product>(m_library.handle, m_csr, algorithm, input, output);
            if (!product->prepare()) {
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

    Gpu& m_gpu;
    Csr m_csr;
    Owned<cusparseHandle_t, cusparseDestroy> m_library;
    std::map<std::int64_t, std::unique_ptr<Product>> m_byWidth;
};

} // namespace

std::unique_ptr<LibrarySum> CudaGpu::prepareLibrarySum(const std::int32_t* offsets, const NodeId* sources,
                                                       const float* weights, NodeId nodes, EdgeIndex edges)
{
    return std::make_unique<CusparseSum>(*this, Csr{offsets, sources, weights, nodes, edges});
}

} // namespace gnnscope::cuda
