#include "app/remote/host.h"

#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {

std::unique_ptr<Subprocess> Host::start(const std::vector<std::string>& arguments,
                                        const std::filesystem::path& log) const
{
    std::vector<std::string> words = arguments;
    words.insert(words.begin(), name.empty() ? thisProgram().string() : program);
    if (!name.empty()) {
        // A ProxyCommand hands the name to a shell.
        const auto isPlain = [](unsigned char letter) {
            return std::isalnum(letter) != 0 ||
                   std::string_view("._-@:").find(static_cast<char>(letter)) != std::string::npos;
        };
        if (name.starts_with('-') || !std::ranges::all_of(name, isPlain)) {
            throw InputError(std::format("{} is no host name. Use letters, digits and . _ - @ :", inQuotes(name)));
        }
        std::ranges::transform(words, words.begin(), shellWord);
        // Without the probes, a connection that goes silent would be waited on for ever.
        words = {"ssh", "-T", "-o", "ServerAliveInterval=15", "--", name, joined(words, " ")};
    }
    return std::make_unique<Subprocess>(words, Subprocess::Setup{.log = log});
}

std::string Host::whyEnded(Subprocess& process, const std::filesystem::path& log) const
{
    constexpr int notFound = 127;
    constexpr int sshFailed = 255;
    const int status = process.wait();
    const std::string said = lastLineOf(log);
    if (name.empty()) {
        return std::format("the worker stopped with status {}, perhaps for lack of memory. {}", status, said);
    }
    if (status == notFound) {
        return said.empty()
                   ? "ssh is not installed on this machine"
                   : std::format("{} has no program {}. Install gnnscope there, or name it with --host-program "
                                 "or GNNSCOPE_HOST_PROGRAM",
                                 name, inQuotes(program));
    }
    return std::format("{} {}. {}",
                       status == sshFailed ? "the connection failed or was lost, or the worker was killed, on"
                                           : "the worker stopped on",
                       name, said.empty() ? "All that had finished is stored" : said);
}

} // namespace gnnscope
