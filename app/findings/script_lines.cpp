#include "app/findings/script_lines.h"

#include "app/findings/subject.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

constexpr std::string_view allocatorLines = R"(# In the shell, before Python starts:
# export GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1099511627776:glibc.malloc.hugetlb=1
)";

constexpr std::string_view rcmLines = R"(# Once, after loading. Rows of the output then come in this order.
from scipy.sparse.csgraph import reverse_cuthill_mckee
from torch_geometric.utils import to_scipy_sparse_matrix

matrix = to_scipy_sparse_matrix(data.edge_index, num_nodes=data.num_nodes).tocsr()
order = torch.from_numpy(reverse_cuthill_mckee(matrix).copy()).long()
data = data.subgraph(order).sort(sort_by_row=False)
)";

constexpr std::string_view degreeLines = R"(# Once, after loading. Rows of the output then come in this order.
order = data.edge_index[0].bincount(minlength=data.num_nodes).argsort(descending=True)
data = data.subgraph(order).sort(sort_by_row=False)
)";

constexpr std::string_view sparseLines =
    R"(# Once, after loading. Then pass data.adj_t wherever you passed data.edge_index.
from torch_geometric.transforms import ToSparseTensor

data = ToSparseTensor(layout=torch.sparse_csr)(data)
)";

constexpr std::string_view cachingLines = R"(# Only while the graph stays the same.
for layer in model.modules():
    if hasattr(layer, "_cached_edge_index"):
        layer.cached = True
)";

constexpr std::string_view autocastLines = R"(# Around the forward pass. It changes results.
with torch.autocast("{}", torch.bfloat16):
    out = model(data.x, data.edge_index)
loss = criterion(out.float(), data.y)
)";

std::string orderLines(NodeOrder order)
{
    if (order == NodeOrder::File) {
        return "";
    }
    if (order == NodeOrder::Degree || order == NodeOrder::Rcm) {
        return std::string(order == NodeOrder::Degree ? degreeLines : rcmLines);
    }
    return "# Python's libraries lack this node order. The nearest is reorder=rcm, so measure that.\n" +
           std::string(rcmLines);
}

std::string pygLines(const Tuning& tuning)
{
    std::vector<std::string> parts{std::string(tuning.reuseBuffers ? allocatorLines : ""),
                                   orderLines(tuning.order),
                                   std::string(tuning.csrInput ? sparseLines : ""),
                                   std::string(tuning.cachesNorm ? cachingLines : ""),
                                   tuning.gpu ? "model, data = model.to(\"cuda\"), data.to(\"cuda\")\n" : "",
                                   tuning.compile ? "model = torch.compile(model)\n" : "",
                                   tuning.autocast ? std::format(autocastLines, tuning.gpu ? "cuda" : "cpu") : ""};
    std::erase(parts, "");
    return joined(parts, "\n");
}

} // namespace

std::string scriptLines(const Comparison& comparison, const std::string& variantText)
{
    const std::optional<Variant> variant = variantOf({.variant = variantText});
    if (!variant || !isOneOf(comparison.kind(), "infer train minibatch")) {
        return "";
    }
    const Backend& backend = variant->backend();
    if (backend.implementation == Implementation::Pyg) {
        return pygLines(variant->tuning());
    }
    if (!backend.isOwnCpu()) {
        return "";
    }
    // The text is rebuilt from the declared names and values, so it needs no quoting.
    return std::format("import gnnscope\n\nmodel = gnnscope.accelerate(model, \"{}\")\n",
                       variant->withModel({}).text());
}

} // namespace gnnscope
