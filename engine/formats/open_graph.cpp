#include "engine/formats/open_graph.h"

#include "engine/formats/edge_list.h"
#include "engine/formats/linqs.h"
#include "engine/formats/npz.h"
#include "engine/graph/generators.h"
#include "support/errors.h"
#include "support/quantities.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

Dataset readByKind(const fs::path& path)
{
    if (fs::is_directory(path) || isLinqsFile(path)) {
        return readLinqs(path);
    }
    return lowercase(path.extension().string()) == ".npz" ? readNpz(path) : readEdgeList(path);
}

Dataset readFile(const fs::path& path)
{
    try {
        Dataset dataset = readByKind(path);
        const fs::path named = fs::absolute(path).lexically_normal();
        dataset.title = (named.has_filename() ? named : named.parent_path()).filename().string();
        return dataset;
    } catch (const fs::filesystem_error& error) {
        throw InputError(std::format("{}: cannot be read: {}", path.string(), error.code().message()));
    }
}

Dataset readOrGenerate(const std::string& name, std::uint64_t seed)
{
    std::error_code error;
    if (fs::exists(name, error)) {
        return readFile(name);
    }
    if (std::optional<Dataset> generated = generate(name, seed)) {
        return std::move(*generated);
    }
    const std::string stem = name.substr(0, name.find(':'));
    if (stem.find_first_of("./") == std::string::npos) {
        throw InputError("no such file, and " + unknownName("graph", stem, namesOf(generators())));
    }
    throw InputError(std::format("{}: {}", name, error ? error.message() : "no such file or folder"));
}

} // namespace

Dataset openGraph(const GraphChoice& choice, std::uint64_t seed)
{
    Dataset dataset = readOrGenerate(choice.name, seed);
    if (choice.undirected) {
        const EdgeIndex before = dataset.graph.edgeCount();
        dataset.graph = symmetrised(dataset.graph);
        dataset.assumptions.push_back(std::format("Making the graph undirected added {}.",
                                                  formatCount(dataset.graph.edgeCount() - before, "reverse edge")));
    }
    return dataset;
}

} // namespace gnnscope
