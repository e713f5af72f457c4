#include "app/remote/host.h"

#include "support/errors.h"
#include "support/linux/this_process.h"
#include "support/text.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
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
    Subprocess::Setup setup{.log = log};
    if (name.empty()) {
        // It is killed when its work is done, so its temporary files must lie in a folder that we remove.
        setup.variables["TMPDIR"] = log.parent_path().string();
    }
    return std::make_unique<Subprocess>(words, setup);
}

Deadline Host::greetingDeadline()
{
    // On a terminal, ssh may be waiting for a password or a second factor.
    const int usualSeconds = isatty(STDIN_FILENO) != 0 ? 120 : 30;
    const char* chosen = std::getenv("GNNSCOPE_HOST_TIMEOUT");
    return std::chrono::steady_clock::now() +
           std::chrono::seconds(parseNumber<int>(chosen != nullptr ? chosen : "").value_or(usualSeconds));
}

HostUnreachable Host::neverGreeted(const std::filesystem::path& log) const
{
    return HostUnreachable(std::format(
        "gnnscope did not answer in time on {}. A login script there may be waiting for input, or the machine may be "
        "slow: GNNSCOPE_HOST_TIMEOUT sets the seconds to wait. {}",
        name.empty() ? "this machine" : name, lastLineOf(log)));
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
