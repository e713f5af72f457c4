#pragma once

#include "engine/kernels/interface/gpu.h"

#include <cusparse.h>

#include <stdexcept>

namespace gnnscope::cuda {

inline void checkSparse(cusparseStatus_t status)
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

/// cuSPARSE's descriptors of one product. Making them needs no GPU.
struct SparseOperands {
    /// A graph is square, but its edges go only from the input's rows to the output's.
    SparseOperands(const LibraryMatrix& arrays, ConstMatrix from, Matrix to)
    {
        checkSparse(cusparseCreateConstCsr(&matrix.handle, to.rows, from.rows, arrays.entries, arrays.offsets,
                                           arrays.sources, arrays.weights, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                           CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
        checkSparse(cusparseCreateDnMat(&input.handle, from.rows, from.columns, from.columns,
                                        const_cast<float*>(from.data), CUDA_R_32F, CUSPARSE_ORDER_ROW));
        checkSparse(cusparseCreateDnMat(&output.handle, to.rows, to.columns, to.columns, to.data, CUDA_R_32F,
                                        CUSPARSE_ORDER_ROW));
    }

    Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat> matrix;
    Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat> input;
    Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat> output;
};

} // namespace gnnscope::cuda
