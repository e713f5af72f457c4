// Stands in for the little of cuSPARSE that we use.
#pragma once

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): the names are cuSPARSE's
struct cusparseSpMat;
struct cusparseDnMat;
using cusparseHandle_t = cudaStream_t*; ///< which is all that it holds
using cusparseConstSpMatDescr_t = const cusparseSpMat*;
using cusparseDnMatDescr_t = cusparseDnMat*;
enum cusparseStatus_t { CUSPARSE_STATUS_SUCCESS, CUSPARSE_STATUS_INVALID_VALUE, CUSPARSE_STATUS_NOT_SUPPORTED };
enum cusparseSpMMAlg_t {
    CUSPARSE_SPMM_ALG_DEFAULT,
    CUSPARSE_SPMM_CSR_ALG1,
    CUSPARSE_SPMM_CSR_ALG2,
    CUSPARSE_SPMM_CSR_ALG3
};
enum cusparseSetting {
    CUSPARSE_INDEX_32I,
    CUSPARSE_INDEX_BASE_ZERO,
    CUSPARSE_ORDER_ROW,
    CUSPARSE_OPERATION_NON_TRANSPOSE
};

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle);
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
const char* cusparseGetErrorString(cusparseStatus_t status);
cusparseStatus_t cusparseCreateConstCsr(cusparseConstSpMatDescr_t* matrix, std::int64_t rows, std::int64_t columns,
                                        std::int64_t entries, const void* offsets, const void* sources,
                                        const void* weights, cusparseSetting offsetType, cusparseSetting sourceType,
                                        cusparseSetting base, cudaDataType type);
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix);
cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, std::int64_t rows, std::int64_t columns,
                                     std::int64_t stride, void* values, cudaDataType type, cusparseSetting order);
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values);
cusparseStatus_t cusparseDestroyDnMat(cusparseDnMatDescr_t matrix);

template <class Last>
using SpmmFunction = cusparseStatus_t(cusparseHandle_t, cusparseSetting, cusparseSetting, const void* alpha,
                                      cusparseConstSpMatDescr_t, cusparseDnMatDescr_t input, const void* beta,
                                      cusparseDnMatDescr_t output, cudaDataType, cusparseSpMMAlg_t, Last);
SpmmFunction<std::size_t*> cusparseSpMM_bufferSize;
SpmmFunction<void*> cusparseSpMM_preprocess;
SpmmFunction<void*> cusparseSpMM;
// NOLINTEND(readability-identifier-naming, performance-enum-size)
