#include "engine/formats/published.h"

#include "engine/formats/bytes/download.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <fstream>
#include <utility>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// Two programs that want the same data set take turns. NFS carries a lock only on a file that is open for writing.
class DownloadLock {
public:
    explicit DownloadLock(const fs::path& folder)
        : m_descriptor(open((folder.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666))
    {
        if (m_descriptor < 0) {
            throw InputError(std::format("{}: cannot be written, so nothing can be downloaded", folder.string()));
        }
        // Some file systems have no locks. A download is still better than none there.
        while (lockf(m_descriptor, F_LOCK, 0) != 0 && errno == EINTR) {
        }
    }
    ~DownloadLock() { close(m_descriptor); }
    DownloadLock(const DownloadLock&) = delete;
    DownloadLock& operator=(const DownloadLock&) = delete;

private:
    int m_descriptor;
};

/// No data set is markup, and a proxy's or a hotel's login page is.
bool isWebPage(const fs::path& file)
{
    std::string start(256, ' ');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    const std::size_t first = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    return first != std::string::npos && start[first] == '<';
}

std::vector<std::string> missingFiles(const PublishedDataset& dataset, const fs::path& folder)
{
    std::vector<std::string> missing = dataset.files;
    std::erase_if(missing,
                  [&](const std::string& name) { return fs::exists(folder / name) && !isWebPage(folder / name); });
    return missing;
}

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
    // A shared cache that is complete need not be writable.
    if (missingFiles(dataset, folder).empty()) {
        return {};
    }
    fs::create_directories(folder);
    const DownloadLock lock(folder);
    const std::vector<std::string> missing = missingFiles(dataset, folder);

    std::vector<fs::path> fetched;
    for (const std::string& name : missing) {
        const std::string address = std::format("{}/{}", addressOf(dataset), name);
        int shownPercent = -1;
        std::string cause = download(address, folder / name, [&](double done, double total) {
            const double share = (static_cast<double>(fetched.size()) + (total > 0 ? done / total : 0)) /
                                 static_cast<double>(missing.size());
            if (const auto percent = static_cast<int>(100 * share); std::exchange(shownPercent, percent) != percent) {
                listener.onProgress(std::format("Downloading {}{}", name, total > 0 ? ", " + formatBytes(total) : ""),
                                    share);
            }
        });
        if (cause.empty() && isWebPage(folder / name)) {
            fs::remove(folder / name);
            cause = "the answer was a web page, perhaps one that asks you to sign in to the network. The download was "
                    "deleted";
        }
        if (!cause.empty()) {
            const std::vector<std::string> others(missing.begin() + std::ssize(fetched) + 1, missing.end());
            throw InputError(
                std::format("{}: could not download {}: {}. Fetch that file another way and put it in {}{}",
                            dataset.name, address, cause, folder.string(),
                            others.empty() ? "" : ", with these from the same place: " + joined(others, ", ")));
        }
        fetched.push_back(folder / name);
    }
    return fetched;
}

} // namespace gnnscope
