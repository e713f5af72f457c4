#include "support/files.h"

#include "support/errors.h"
#include "support/quantities.h"

#include <unistd.h>

#include <cerrno>
#include <format>
#include <fstream>
#include <mutex>
#include <set>

namespace gnnscope {
namespace {

std::error_code lastError()
{
    return {errno, std::generic_category()};
}

InputError cannotWrite(const std::filesystem::path& path, std::error_code error)
{
    return InputError(std::format("{}: cannot be written: {}", path.string(), error.message()));
}

std::filesystem::path userFolder(const char* variable, const char* underHome)
{
    const auto pathIn = [](const char* name) {
        const char* value = std::getenv(name);
        return std::filesystem::path(value != nullptr ? value : "");
    };
    return (pathIn(variable).is_absolute() ? pathIn(variable) : pathIn("HOME") / underHome) / "gnnscope";
}

struct LiveFolders {
    std::mutex mutex;
    std::set<std::filesystem::path> paths;
};

LiveFolders& liveFolders()
{
    static LiveFolders folders;
    return folders;
}

} // namespace

std::filesystem::path dataFolder()
{
    return userFolder("XDG_DATA_HOME", ".local/share");
}

std::filesystem::path cacheFolder()
{
    return userFolder("XDG_CACHE_HOME", ".cache");
}

std::string readSmallFile(const std::filesystem::path& path, std::uintmax_t limitBytes)
{
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error && size > limitBytes) {
        throw InputError(std::format("{}: larger than the limit of {}", path.string(),
                                     formatBytes(static_cast<double>(limitBytes))));
    }
    std::string bytes(error ? 0 : size, '\0');
    if (!error && !std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
        error = lastError();
    }
    if (error) {
        throw InputError(std::format("{}: cannot be read: {}", path.string(), error.message()));
    }
    return bytes;
}

void requireWritable(const std::filesystem::path& path)
{
    if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0) {
        throw cannotWrite(path, lastError());
    }
    if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
        throw InputError(std::format("{}: cannot be written: it is a folder or a device", path.string()));
    }
}

void replaceWhole(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& write)
{
    requireWritable(path);
    const std::filesystem::path partial = std::format("{}.partial-{}", path.string(), getpid());
    std::error_code error;
    try {
        write(partial);
        std::filesystem::rename(partial, path, error);
        if (error) {
            throw cannotWrite(path, error);
        }
    } catch (...) {
        std::filesystem::remove(partial, error);
        throw;
    }
}

void writeFileWhole(const std::filesystem::path& path, std::string_view bytes)
{
    replaceWhole(path, [&](const std::filesystem::path& partial) {
        std::ofstream file(partial, std::ios::binary);
        file << bytes;
        file.close();
        if (!file) {
            throw cannotWrite(path, lastError());
        }
    });
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& within)
{
    std::string name = within / "gnnscope-XXXXXX";
    const std::scoped_lock lock(liveFolders().mutex);
    if (mkdtemp(name.data()) == nullptr) {
        throw cannotWrite(name, lastError());
    }
    m_path = name;
    liveFolders().paths.insert(m_path);
}

TemporaryFolder::~TemporaryFolder()
{
    const std::scoped_lock lock(liveFolders().mutex);
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
    liveFolders().paths.erase(m_path);
}

void TemporaryFolder::removeAll()
{
    liveFolders().mutex.lock();
    for (const std::filesystem::path& path : liveFolders().paths) {
        // Another thread or a child may add a file just as the folder is emptied.
        std::error_code error;
        for (int attempt = 0; attempt == 0 || (error && attempt < 3); ++attempt) {
            std::filesystem::remove_all(path, error);
        }
    }
}

std::string stampOf(const std::vector<std::filesystem::path>& files)
{
    std::error_code ignored;
    std::string stamp;
    for (const std::filesystem::path& file : files) {
        stamp += std::format("{} {};", std::filesystem::file_size(file, ignored),
                             std::filesystem::last_write_time(file, ignored).time_since_epoch().count());
    }
    return stamp;
}

} // namespace gnnscope
