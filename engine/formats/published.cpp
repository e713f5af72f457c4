#include "engine/formats/published.h"

#include "engine/formats/bytes/download.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <utility>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// Two programs that want the same data set take turns, so one name for a partial file is enough, and the next
/// download overwrites what a killed one left.
class FolderLock {
public:
    explicit FolderLock(const fs::path& folder) : m_descriptor(open(folder.c_str(), O_RDONLY | O_CLOEXEC))
    {
        flock(m_descriptor, LOCK_EX);
    }
    ~FolderLock() { close(m_descriptor); }
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

private:
    int m_descriptor;
};

std::string addressOf(const PublishedDataset& dataset)
{
    const char* mirror = std::getenv("GNNSCOPE_DATASET_MIRROR");
    return mirror != nullptr && *mirror != 0 ? std::format("{}/{}", mirror, dataset.name)
                                             : std::string(dataset.address);
}

} // namespace

fs::path folderOf(const PublishedDataset& dataset)
{
    return cacheFolder() / "datasets" / dataset.name;
}

std::vector<fs::path> fetchMissing(const PublishedDataset& dataset, const ReadListener& listener)
{
    const fs::path folder = folderOf(dataset);
    fs::create_directories(folder);
    const FolderLock lock(folder);
    std::vector<std::string> missing = dataset.files;
    std::erase_if(missing, [&](const std::string& name) { return fs::exists(folder / name); });

    std::vector<fs::path> fetched;
    const fs::path partial = folder / ".partial";
    for (const std::string& name : missing) {
        const std::string address = std::format("{}/{}", addressOf(dataset), name);
        int shownPercent = -1;
        const std::string cause = download(address, partial, [&](double done, double total) {
            const double share = (static_cast<double>(fetched.size()) + (total > 0 ? done / total : 0)) /
                                 static_cast<double>(missing.size());
            if (const auto percent = static_cast<int>(100 * share); std::exchange(shownPercent, percent) != percent) {
                listener.onProgress(std::format("Downloading {}{}", name, total > 0 ? ", " + formatBytes(total) : ""),
                                    share);
            }
        });
        if (!cause.empty()) {
            fs::remove(partial);
            const std::vector<std::string> others(missing.begin() + std::ssize(fetched) + 1, missing.end());
            throw InputError(
                std::format("{}: could not download {}: {}. Fetch that file another way and put it in {}{}",
                            dataset.name, address, cause, folder.string(),
                            others.empty() ? "" : ", with these from the same place: " + joined(others, ", ")));
        }
        fs::rename(partial, fetched.emplace_back(folder / name));
    }
    return fetched;
}

} // namespace gnnscope
