#include "stored_array.h"

#include <matio.h>

#include <map>
#include <memory>
#include <stdexcept>

namespace gnnscope {
namespace {

using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

std::string codeOf(matio_types type)
{
    static const std::map<matio_types, std::string> codes{
        {MAT_T_INT8, "<i1"},   {MAT_T_UINT8, "<u1"},  {MAT_T_INT16, "<i2"}, {MAT_T_UINT16, "<u2"},
        {MAT_T_INT32, "<i4"},  {MAT_T_UINT32, "<u4"}, {MAT_T_INT64, "<i8"}, {MAT_T_UINT64, "<u8"},
        {MAT_T_SINGLE, "<f4"}, {MAT_T_DOUBLE, "<f8"}};
    return codes.contains(type) ? codes.at(type) : "";
}

StoredArray vectorOf(std::string name, matio_types type, const void* numbers, std::size_t count)
{
    count = numbers != nullptr ? count : 0;
    return {.name = std::move(name),
            .type = codeOf(type),
            .shape = {static_cast<std::int64_t>(count)},
            .bytes = std::string(count > 0 ? static_cast<const char*>(numbers) : "", count * Mat_SizeOf(type))};
}

/// A sparse matrix becomes the four arrays of SciPy's CSC, and a structure its fields.
void addVariable(matvar_t& variable, int depth, std::vector<StoredArray>& arrays)
{
    const std::string name = variable.name != nullptr ? variable.name : "";
    const bool readable = variable.data != nullptr && variable.isComplex == 0 && !codeOf(variable.data_type).empty();
    if (variable.class_type == MAT_C_STRUCT && depth < 2) {
        for (unsigned field = 0; field < Mat_VarGetNumberOfFields(&variable); ++field) {
            if (matvar_t* inner = Mat_VarGetStructFieldByIndex(&variable, field, 0)) {
                addVariable(*inner, depth + 1, arrays);
            }
        }
    } else if (variable.class_type == MAT_C_SPARSE && readable && variable.rank == 2) {
        const auto& matrix = *static_cast<const mat_sparse_t*>(variable.data);
        const std::size_t stored = matrix.njc > 0 && matrix.jc != nullptr ? matrix.jc[matrix.njc - 1] : 0;
        arrays.push_back(vectorOf(name + ".shape", MAT_T_UINT64, variable.dims, 2));
        arrays.push_back(vectorOf(name + ".indptr", MAT_T_UINT32, matrix.jc, matrix.njc));
        arrays.push_back(
            vectorOf(name + ".indices", MAT_T_UINT32, matrix.ir, std::min<std::size_t>(stored, matrix.nir)));
        arrays.push_back(
            vectorOf(name + ".data", variable.data_type, matrix.data, std::min<std::size_t>(stored, matrix.ndata)));
    } else if (variable.class_type >= MAT_C_DOUBLE && variable.class_type <= MAT_C_UINT64 && readable) {
        arrays.push_back(
            vectorOf(name, variable.data_type, variable.data, variable.nbytes / Mat_SizeOf(variable.data_type)));
        arrays.back().shape.assign(variable.dims, variable.dims + variable.rank);
    } else if (variable.class_type != MAT_C_CHAR) {
        arrays.push_back({.name = name, .unread = true});
    }
}

/// The library would print its complaints, and go on with what it has.
thread_local std::string complaint;

void hear(int level, const char* message)
{
    if ((level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) != 0 && complaint.empty()) {
        complaint = message;
    }
}

} // namespace
} // namespace gnnscope

void readStoredArrays(const gnnscope::ModuleRequest& request, std::vector<gnnscope::StoredArray>& arrays)
{
    using namespace gnnscope;
    complaint.clear();
    Mat_LogInitFunc("gnnscope", hear);
    const std::unique_ptr<mat_t, int (*)(mat_t*)> file(Mat_Open(request.path.c_str(), MAT_ACC_RDONLY), Mat_Close);
    while (file && complaint.empty()) {
        const Variable variable(Mat_VarReadNextInfo(file.get()), Mat_VarFree);
        if (!variable) {
            break;
        }
        double bytes = 2 * sizeof(double);
        for (int dimension = 0; variable->class_type != MAT_C_SPARSE && dimension < variable->rank; ++dimension) {
            bytes *= static_cast<double>(variable->dims[dimension]);
        }
        request.requireRoom(bytes);
        // Reading by name leaves the position of the next variable as it is.
        const Variable whole(variable->name != nullptr ? Mat_VarRead(file.get(), variable->name) : nullptr,
                             Mat_VarFree);
        if (whole && complaint.empty()) {
            addVariable(*whole, 0, arrays);
        }
    }
    if (!file || !complaint.empty()) {
        throw std::runtime_error(complaint.empty() ? "its header is not MATLAB's" : complaint);
    }
}
