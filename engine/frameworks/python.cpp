#include "engine/frameworks/python.h"

#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/text.h"

#include <algorithm>
#include <cstdlib>
#include <format>

namespace gnnscope {

namespace fs = std::filesystem;

namespace {

/// The exception that ended a Python, or nothing. PyTorch follows some with lines of advice.
std::string exceptionIn(std::string_view log)
{
    std::string exception;
    bool inTraceback = false;
    for (const std::string_view line : split(log, '\n')) {
        if (line.starts_with("Traceback")) {
            inTraceback = true;
        } else if (inTraceback && !line.starts_with(' ')) {
            exception = line;
            inTraceback = false;
        }
    }
    return exception;
}

/// Ours, and then the user's own. It lies beside the programs' folder, in a build as in an installation.
std::string pythonPath()
{
    const fs::path ours = thisProgram().parent_path().parent_path() / "lib/gnnscope/python";
    const char* users = std::getenv("PYTHONPATH");
    return users != nullptr ? std::format("{}:{}", ours.string(), users) : ours.string();
}

} // namespace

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
        {"PYTHONPATH", pythonPath()},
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

std::string whyPythonStopped(const std::string& name, const std::string& python, const fs::path& log,
                             bool whileStarting)
{
    constexpr std::uintmax_t longestLog = 64 << 20;
    const std::string text = readSmallFile(log, longestLog);
    const std::string cause = exceptionIn(text);
    const std::string label = name == "pyg" ? "PyG" : "DGL";
    if ((text.empty() && whileStarting) || cause.starts_with("ModuleNotFoundError") ||
        cause.starts_with("ImportError")) {
        return std::format(
            "{} is not installed in {}{}. Install it with: scripts/frameworks {}. Or name a Python that has it: "
            "--python {}=PATH",
            label, python, cause.empty() ? ", or that does not start" : " (" + cause + ")", name, name);
    }
    return std::format("{} stopped: {}", label, cause.empty() ? "it was killed, perhaps for lack of memory" : cause);
}

std::vector<float> numbersInFile(const fs::path& file)
{
    const std::string bytes = readSmallFile(file, UINTMAX_MAX);
    std::vector<float> numbers(bytes.size() / sizeof(float));
    std::ranges::copy_n(bytes.begin(), std::ssize(numbers) * std::int64_t{sizeof(float)},
                        reinterpret_cast<char*>(numbers.data()));
    return numbers;
}

} // namespace gnnscope
