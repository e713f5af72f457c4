// cuBLAS and cuSPARSE as their manuals define them, which tests the order and the strides of our arguments.
#include <cublas_v2.h>
#include <cusparse.h>
#include <stdexcept>

cublasStatus_t cublasCreate(cublasHandle_t* handle)
{
    *handle = new cudaStream_t();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    *handle = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t /*handle*/, void* /*start*/, std::size_t /*bytes*/)
{
    return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/)
{
    return "a stride is too short";
}

/// Matrices lie column after column.
cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t ofLeft, cublasOperation_t ofRight, int rows,
                           int columns, int depth, const float* alpha, const float* left, int leftStride,
                           const float* right, int rightStride, const float* beta, float* result, int resultStride)
{
    if (leftStride < (ofLeft == CUBLAS_OP_N ? rows : depth) ||
        rightStride < (ofRight == CUBLAS_OP_N ? depth : columns) || resultStride < rows) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    const auto at = [](const float* matrix, cublasOperation_t operation, int stride, int row, int column) {
        return operation == CUBLAS_OP_N ? matrix[(column * stride) + row] : matrix[(row * stride) + column];
    };
    gnnscope::shim::enqueue(*handle, [=, scale = *alpha, kept = *beta] {
        for (int cell = 0; cell < rows * columns; ++cell) {
            float sum = 0;
            for (int step = 0; step < depth; ++step) {
                sum += at(left, ofLeft, leftStride, cell % rows, step) *
                       at(right, ofRight, rightStride, step, cell / rows);
            }
            float& stored = result[(cell / rows * resultStride) + (cell % rows)];
            stored = (scale * sum) + (kept == 0 ? 0 : kept * stored);
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}

// NOLINTBEGIN(readability-identifier-naming): the names are cuSPARSE's
struct cusparseSpMat {
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t entries;
    const std::int32_t* offsets;
    const std::int32_t* sources;
    const float* weights;
};

struct cusparseDnMat {
    std::int64_t columns;
    std::int64_t stride;
    float* values;
};

namespace {

/// What the real library assumes and does not check.
void requireSoundMatrix(const cusparseSpMat& matrix)
{
    bool sound = matrix.offsets[matrix.rows] == matrix.entries;
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
        for (int entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
            const bool ascends = entry == matrix.offsets[row] || matrix.sources[entry - 1] < matrix.sources[entry];
            sound = sound && ascends && matrix.sources[entry] < matrix.columns;
        }
    }
    if (!sound) {
        throw std::runtime_error("cuSPARSE was given an entry that repeats, or lies outside its matrix");
    }
}

} // namespace

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle)
{
    *handle = new cudaStream_t();
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream)
{
    *handle = stream;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle)
{
    delete handle;
    return CUSPARSE_STATUS_SUCCESS;
}

const char* cusparseGetErrorString(cusparseStatus_t status)
{
    return status == CUSPARSE_STATUS_NOT_SUPPORTED ? "not supported" : "invalid value";
}

cusparseStatus_t cusparseCreateConstCsr(cusparseConstSpMatDescr_t* matrix, std::int64_t rows, std::int64_t columns,
                                        std::int64_t entries, const void* offsets, const void* sources,
                                        const void* weights, cusparseSetting /*offsetType*/,
                                        cusparseSetting /*sourceType*/, cusparseSetting /*base*/, cudaDataType /*type*/)
{
    if (entries > rows * columns) {
        return CUSPARSE_STATUS_INVALID_VALUE;
    }
    *matrix = new cusparseSpMat{rows,
                                columns,
                                entries,
                                static_cast<const std::int32_t*>(offsets),
                                static_cast<const std::int32_t*>(sources),
                                static_cast<const float*>(weights)};
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix)
{
    delete matrix;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, std::int64_t /*rows*/, std::int64_t columns,
                                     std::int64_t stride, void* values, cudaDataType /*type*/,
                                     cusparseSetting /*order*/)
{
    *matrix = new cusparseDnMat{columns, stride, static_cast<float*>(values)};
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values)
{
    matrix->values = static_cast<float*>(values);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseDnMatDescr_t matrix)
{
    delete matrix;
    return CUSPARSE_STATUS_SUCCESS;
}

/// One algorithm is missing, as may happen.
cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t, cusparseSetting, cusparseSetting, const void*,
                                         cusparseConstSpMatDescr_t, cusparseDnMatDescr_t, const void*,
                                         cusparseDnMatDescr_t, cudaDataType, cusparseSpMMAlg_t algorithm,
                                         std::size_t* bytes)
{
    *bytes = 5000;
    return algorithm == CUSPARSE_SPMM_CSR_ALG1 ? CUSPARSE_STATUS_NOT_SUPPORTED : CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_preprocess(cusparseHandle_t, cusparseSetting, cusparseSetting, const void*,
                                         cusparseConstSpMatDescr_t, cusparseDnMatDescr_t, const void*,
                                         cusparseDnMatDescr_t, cudaDataType, cusparseSpMMAlg_t, void*)
{
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseSetting, cusparseSetting, const void* alpha,
                              cusparseConstSpMatDescr_t matrix, cusparseDnMatDescr_t input, const void* beta,
                              cusparseDnMatDescr_t output, cudaDataType, cusparseSpMMAlg_t, void*)
{
    gnnscope::shim::enqueue(*handle, [csr = *matrix, from = *input, to = *output,
                                      scale = *static_cast<const float*>(alpha),
                                      kept = *static_cast<const float*>(beta)] {
        requireSoundMatrix(csr);
        for (std::int64_t cell = 0; cell < csr.rows * to.columns; ++cell) {
            const std::int64_t row = cell / to.columns;
            float sum = 0;
            for (int entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
                sum += csr.weights[entry] * from.values[(csr.sources[entry] * from.stride) + (cell % to.columns)];
            }
            float& stored = to.values[(row * to.stride) + (cell % to.columns)];
            stored = (scale * sum) + (kept == 0 ? 0 : kept * stored);
        }
    });
    return CUSPARSE_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
