#pragma once

#include "engine/fusion/region_program.h"
#include "engine/runtime/region_site.h"

namespace gnnscope {

/// One region in one pass. Between its two halves it holds only what the backward pass reads.
class RegionPass {
public:
    using Numbered = std::vector<std::pair<int, Buffer>>;

    struct Gradients {
        Numbered ofValues;
        Numbered ofParameters;
        Numbered choices;
    };

    /// The program and the kernels must outlive it.
    RegionPass(const RegionProgram& program, Kernels& kernels, const RegionSite& site, std::uint32_t seed);

    /// Sets the region's outputs among the `values`. An input may have more rows than the site.
    void forward(Buffers& values, const Buffers& parameters);

    /// Uses up the gradients of its outputs, which may lack their last rows.
    Gradients backward(Buffers& ofValues);

private:
    std::int64_t rowsIn(Space space) const;
    void bind(int formula, Buffer buffer);
    Numbered collect(const std::vector<Binding>& bindings) const;
    void run(const BlockLoop& loop);
    /// Whether it is a sum down columns that returns to the rows, as batch norm's do, and so must cover all ranks.
    bool isTotalOfRanks(int formula) const;

    const RegionProgram& m_program;
    Kernels& m_kernels;
    RegionSite m_site;
    std::uint32_t m_seed;
    // By formula.
    Buffers m_buffers;
    std::vector<Matrix> m_arrays;
};

} // namespace gnnscope
