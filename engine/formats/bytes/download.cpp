#include "engine/formats/bytes/download.h"

#include <curl/curl.h>

#include <array>
#include <fstream>
#include <memory>

namespace gnnscope {
namespace {

std::size_t write(const char* bytes, std::size_t /*itemBytes*/, std::size_t count, void* file)
{
    return static_cast<std::ofstream*>(file)->write(bytes, static_cast<std::streamsize>(count)) ? count : 0;
}

int report(void* progress, curl_off_t total, curl_off_t done, curl_off_t /*toSend*/, curl_off_t /*sent*/)
{
    (*static_cast<const DownloadProgress*>(progress))(static_cast<double>(done), static_cast<double>(total));
    return 0;
}

} // namespace

std::string download(const std::string& address, const std::filesystem::path& file, const DownloadProgress& progress)
{
    constexpr long secondsToConnect = 15;
    constexpr long secondsOfSilence = 60;
    std::ofstream output(file, std::ios::binary);
    std::array<char, CURL_ERROR_SIZE> cause{};
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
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
    set(CURLOPT_WRITEDATA, &output);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, report);
    set(CURLOPT_XFERINFODATA, &progress);

    const CURLcode result = curl_easy_perform(curl.get());
    output.close();
    if (!output) {
        return "it could not be written to " + file.parent_path().string();
    }
    if (result != CURLE_OK) {
        return cause.front() != 0 ? cause.data() : curl_easy_strerror(result);
    }
    return {};
}

} // namespace gnnscope
