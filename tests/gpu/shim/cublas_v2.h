// Stands in for the little of cuBLAS that we use.
#pragma once

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): the names are cuBLAS's
using cublasHandle_t = cudaStream_t*; ///< which is all that it holds
enum cublasStatus_t { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_INVALID_VALUE };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* start, std::size_t bytes);
const char* cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t ofLeft, cublasOperation_t ofRight, int rows,
                           int columns, int depth, const float* alpha, const float* left, int leftStride,
                           const float* right, int rightStride, const float* beta, float* result, int resultStride);
// NOLINTEND(readability-identifier-naming, performance-enum-size)
