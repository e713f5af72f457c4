#include "engine/optimizations/optimization.h"

namespace gnnscope {

Optimization optimization::csr()
{
    return {
        .name = "csr",
        .label = "CSR input",
        .section = "Baselines",
        .explanation = "Gives PyG a sparse matrix in place of an edge list, so that a sum or mean stores no message "
                       "for each edge. In generated code, attention and SGConv keep the edge list. Your own module "
                       "gets the matrix as its edge_index.",
        .whyNotInEngine = "This is for a framework's back end.",
        .whyNotInTorch = "This is for a framework's back end.",
        .whyNotInPyg = "",
        .whyNotInDgl = "DGL chooses its own format.",
        .apply = [](Tuning& tuning, std::string_view) { tuning.csrInput = true; },
    };
}

} // namespace gnnscope
