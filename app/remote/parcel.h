#pragma once

#include "app/remote/host.h"
#include "profiling/records.h"
#include <functional>

namespace gnnscope {

/// Sends local input files to a host, which keeps them under a digest of their names and content.
class Courier {
public:
    explicit Courier(Host host) : m_host(std::move(host)) {}

    /// The workload with the host's paths. Only the files that reading it opens are sent, and only if the host lacks
    /// them.
    Workload deliver(Workload workload, const std::function<void(const std::string&)>& onStage,
                     const Cancellation& cancellation);

private:
    using Files = std::vector<std::filesystem::path>;

    std::string send(const std::string& name, const Files& files,
                     const std::function<void(const std::string&)>& onStage, const Cancellation& cancellation) const;

    struct Delivered {
        Files files;
        std::string stamp;
        std::string path;
    };

    Host m_host;
    std::map<std::string, Delivered> m_delivered; ///< by local name
};

/// The host's side: answers on standard output, and reads the files from standard input unless it has them.
void receiveParcel(const std::string& digest);

} // namespace gnnscope
