#include "engine/formats/modules/module_file.h"

#include "engine/formats/bytes/input.h"
#include "engine/graph/dataset.h"
#include "support/linux/this_process.h"

#include <dlfcn.h>

#include <format>
#include <fstream>

namespace gnnscope {
namespace {

void copyOut(const Location& file, const std::filesystem::path& copy)
{
    Input input(file);
    std::ofstream output(copy, std::ios::binary);
    std::string block(1 << 20, '\0');
    while (const std::size_t count = input.read(block)) {
        output.write(block.data(), static_cast<std::streamsize>(count));
    }
    if (!output.flush()) {
        throw file.error("there is no room to unpack it in " + copy.parent_path().parent_path().string());
    }
}

} // namespace

ModuleFile::ModuleFile(Location file, std::string_view module) : m_file(std::move(file)), m_path(m_file.path)
{
    const std::filesystem::path library = thisProgram().replace_filename(std::format("libgnnscope-{}.so", module));
    void* loaded = dlopen(library.c_str(), RTLD_LAZY);
    m_read = loaded != nullptr ? reinterpret_cast<decltype(m_read)>(dlsym(loaded, "readStoredArrays")) : nullptr;
    if (m_read == nullptr) {
        throw m_file.error(std::format("this build of gnnscope cannot read {} files ({}). Save the data as CSV or .npz",
                                       module, dlerror()));
    }
    const bool compressed = std::filesystem::path(m_file.plainName()).stem().string().size() !=
                            std::filesystem::path(m_file.fileName()).stem().string().size();
    if (compressed || !m_file.entries.empty()) {
        copyOut(m_file, m_path = m_copy.emplace().path() / "unpacked");
    }
}

std::vector<StoredArray> ModuleFile::read(int column, std::int64_t mostRows) const
try {
    std::vector<StoredArray> arrays;
    m_read({m_path, [&](double bytes) { requireMemory(m_file.text(), bytes); }, column, mostRows}, arrays);
    return arrays;
} catch (const InputError&) {
    throw;
} catch (const std::exception& error) {
    throw m_file.error(std::format("damaged or cut short: {}", error.what()));
}

} // namespace gnnscope
