#include "engine/frameworks/python.h"

#include "support/files.h"

#include <cstdlib>

namespace gnnscope {

namespace fs = std::filesystem;

std::string pythonFor(const std::string& name, const Pythons& pythons)
{
    for (const std::string& key : {name, std::string()}) {
        if (pythons.contains(key)) {
            return pythons.at(key);
        }
    }
    if (const char* chosen = std::getenv(name == "pyg" ? "GNNSCOPE_PYG_PYTHON" : "GNNSCOPE_DGL_PYTHON");
        chosen != nullptr && *chosen != 0) {
        return chosen;
    }
    const fs::path installed = cacheFolder() / "frameworks" / name;
    return fs::exists(installed) ? (fs::canonical(installed) / "bin/python").string() : "python3";
}

std::map<std::string, std::string> variablesFor(const fs::path& python, int threads, bool reuseBuffers)
{
    const char* path = std::getenv("PATH");
    // torch.compile looks for the compiler of the same environment.
    std::map<std::string, std::string> variables{
        {"OMP_NUM_THREADS", std::to_string(threads)},
        {"MKL_NUM_THREADS", std::to_string(threads)},
        {"DGLBACKEND", "pytorch"},
        {"PATH", (python.has_parent_path() ? python.parent_path().string() + ":" : "") +
                     (path != nullptr ? path : "/usr/bin")}};
    // conda-forge's PyTorch also looks for that environment's headers, which only activating it would name.
    if (const fs::path prefix = python.parent_path().parent_path(); fs::exists(prefix / "conda-meta")) {
        variables["CONDA_PREFIX"] = prefix.string();
    }
    if (reuseBuffers) {
        variables["GLIBC_TUNABLES"] =
            "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1099511627776:glibc.malloc.hugetlb=1";
    }
    return variables;
}

} // namespace gnnscope
