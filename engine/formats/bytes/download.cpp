#include "engine/formats/bytes/download.h"

#include "support/subprocess.h"

#include <curl/curl.h>

#include <array>
#include <cstdlib>
#include <format>
#include <fstream>
#include <memory>
#include <thread>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// One request, for all of a file or for what a part of it lacks.
class Transfer {
public:
    struct Outcome {
        std::string cause;    ///< empty if the part is now the whole
        bool mayPass = false; ///< whether trying again could help
    };

    /// `versionFile` holds the server's tag or date of what `part` is the start of.
    Transfer(const fs::path& part, const fs::path& versionFile, const DownloadProgress& progress)
        : m_part(part), m_versionFile(versionFile), m_version(lastLineOf(versionFile)), m_progress(progress)
    {
        m_offset = !m_version.empty() && exists(part) ? file_size(part) : 0;
    }

    Outcome run(const std::string& address)
    {
        constexpr long secondsToConnect = 15;
        constexpr long secondsOfSilence = 60;
        std::array<char, CURL_ERROR_SIZE> cause{};
        set(CURLOPT_URL, address.c_str());
        set(CURLOPT_PROTOCOLS_STR, "https,http");
        set(CURLOPT_FOLLOWLOCATION, 1L);
        set(CURLOPT_FAILONERROR, 1L);
        set(CURLOPT_USERAGENT, "gnnscope");
        set(CURLOPT_CONNECTTIMEOUT, secondsToConnect);
        set(CURLOPT_LOW_SPEED_LIMIT, 1L);
        set(CURLOPT_LOW_SPEED_TIME, secondsOfSilence);
        set(CURLOPT_ERRORBUFFER, cause.data());
        set(CURLOPT_WRITEFUNCTION, write);
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_NOPROGRESS, 0L);
        set(CURLOPT_XFERINFOFUNCTION, report);
        set(CURLOPT_XFERINFODATA, this);
        // The program curl reads these, and its library does not. The last that is set wins.
        for (const auto& [variable, option] :
             {std::pair("SSL_CERT_DIR", CURLOPT_CAPATH), std::pair("SSL_CERT_FILE", CURLOPT_CAINFO),
              std::pair("CURL_CA_BUNDLE", CURLOPT_CAINFO)}) {
            if (const char* path = std::getenv(variable); path != nullptr && *path != 0) {
                set(option, path);
            }
        }
        // A server whose file has changed since then sends all of it.
        const std::unique_ptr<curl_slist, void (*)(curl_slist*)> ifRange(
            curl_slist_append(nullptr, ("If-Range: " + m_version).c_str()), curl_slist_free_all);
        if (m_offset > 0) {
            set(CURLOPT_RANGE, std::format("{}-", m_offset).c_str());
            set(CURLOPT_HTTPHEADER, ifRange.get());
        }

        const CURLcode result = curl_easy_perform(m_curl.get());
        if (result == CURLE_OK && !m_output.is_open()) {
            begin();
        }
        if (m_output.is_open()) {
            m_output.close();
        }
        if (!m_output) {
            return {"it could not be written to " + m_part.parent_path().string()};
        }
        if (result == CURLE_OK) {
            return {};
        }
        return {cause.front() != 0 ? cause.data() : curl_easy_strerror(result), mayPass(result)};
    }

private:
    static constexpr long partialContent = 206;
    static constexpr long badRange = 416;

    template <class Value>
    void set(CURLoption option, Value value)
    {
        curl_easy_setopt(m_curl.get(), option, value);
    }

    long status() const
    {
        long code = 0;
        curl_easy_getinfo(m_curl.get(), CURLINFO_RESPONSE_CODE, &code);
        return code;
    }

    std::string header(const char* name) const
    {
        curl_header* found = nullptr;
        return curl_easy_header(m_curl.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
    }

    bool mayPass(CURLcode result) const
    {
        constexpr long requestTimeout = 408;
        constexpr long tooManyRequests = 429;
        constexpr long serverError = 500;
        if (result == CURLE_HTTP_RETURNED_ERROR) {
            if (status() == badRange) {
                fs::remove(m_versionFile);
            }
            return status() == requestTimeout || status() == tooManyRequests || status() == badRange ||
                   status() >= serverError;
        }
        return result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_SSL_CACERT_BADFILE &&
               result != CURLE_UNSUPPORTED_PROTOCOL && result != CURLE_URL_MALFORMAT;
    }

    /// Once the headers say whether this is the rest or the whole.
    void begin()
    {
        if (status() == partialContent) {
            m_output.open(m_part, std::ios::binary | std::ios::app);
            return;
        }
        m_offset = 0;
        m_output.open(m_part, std::ios::binary);
        // A weak tag cannot be the condition of a range. Without any version, a part might be of another file.
        const std::string tag = header("ETag");
        const std::string version = tag.empty() || tag.starts_with("W/") ? header("Last-Modified") : tag;
        std::ofstream(m_versionFile) << version;
    }

    static std::size_t write(const char* bytes, std::size_t /*itemBytes*/, std::size_t count, void* self)
    {
        Transfer& transfer = *static_cast<Transfer*>(self);
        if (!transfer.m_output.is_open()) {
            transfer.begin();
        }
        return transfer.m_output.write(bytes, static_cast<std::streamsize>(count)) ? count : 0;
    }

    static int report(void* self, curl_off_t total, curl_off_t done, curl_off_t /*toSend*/, curl_off_t /*sent*/)
    {
        const Transfer& transfer = *static_cast<Transfer*>(self);
        const auto offset = static_cast<double>(transfer.m_offset);
        transfer.m_progress(offset + static_cast<double>(done), total > 0 ? offset + static_cast<double>(total) : 0);
        return 0;
    }

    const fs::path& m_part;
    const fs::path& m_versionFile;
    std::string m_version;
    const DownloadProgress& m_progress;
    std::uintmax_t m_offset = 0;
    std::ofstream m_output;
    std::unique_ptr<CURL, void (*)(CURL*)> m_curl{curl_easy_init(), curl_easy_cleanup};
};

} // namespace

std::string download(const std::string& address, const fs::path& file, const DownloadProgress& progress)
{
    constexpr int mostFruitlessAttempts = 4;
    constexpr std::chrono::milliseconds firstPause(500);
    const fs::path part = file.parent_path() / std::format(".{}.partial", file.filename().string());
    const fs::path versionFile = part.string() + ".version";
    const auto partBytes = [&] { return exists(part) ? file_size(part) : 0; };
    std::uintmax_t mostBytes = partBytes();
    Transfer::Outcome outcome;
    for (int fruitless = 0;;) {
        outcome = Transfer(part, versionFile, progress).run(address);
        // An attempt that got further does not count, so that a large file arrives over a line that keeps breaking.
        fruitless = partBytes() > mostBytes ? 1 : fruitless + 1;
        mostBytes = std::max(mostBytes, partBytes());
        if (!outcome.mayPass || fruitless == mostFruitlessAttempts) {
            break;
        }
        std::this_thread::sleep_for(firstPause * (1 << (fruitless - 1)));
    }
    if (outcome.cause.empty()) {
        rename(part, file);
    }
    if (outcome.cause.empty() || lastLineOf(versionFile).empty()) {
        remove(part);
        remove(versionFile);
    }
    return outcome.cause;
}

} // namespace gnnscope
