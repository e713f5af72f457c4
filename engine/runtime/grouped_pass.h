#pragma once

#include "engine/runtime/region_pass.h"

#include <map>

namespace gnnscope {

/// A region of one step with weights for each type, such as a norm. It runs once for each type, on that type's rows.
class GroupedPass {
public:
    /// The step, the program, the kernels and the site's groups must outlive it.
    GroupedPass(const Step& step, const RegionProgram& program, Kernels& kernels, const RegionSite& site, int types);

    // As those of a RegionPass.
    void forward(Buffers& values, const Buffers& parameters);
    RegionPass::Gradients backward(Buffers& ofValues);

private:
    /// One type's rows, which are copied only if they lie in several places.
    Buffer rowsOfType(const Buffer& whole, int type);
    void setRowsOfType(const Buffer& rows, int type, const Buffer& whole);

    const Step& m_step;
    const RegionProgram& m_program;
    Kernels& m_kernels;
    std::int64_t m_rows;
    RankTotals* m_totals;
    std::vector<std::vector<RowGroup>> m_groups; ///< by type
    std::map<int, RegionPass> m_passes;          ///< of the types that have rows
};

} // namespace gnnscope
