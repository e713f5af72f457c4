#include "app/remote/parcel.h"

#include "engine/formats/open_graph.h"
#include "engine/language/model_file.h"
#include "support/files.h"
#include "support/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <iostream>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

// A login script may print before these, and need not end its last line.
constexpr std::string_view asksForFiles = "gnnscope-send";
constexpr std::string_view hasFiles = "gnnscope-has ";

void forEachBlock(const fs::path& file, const std::function<void(std::string_view)>& take)
{
    std::ifstream input(file, std::ios::binary);
    if (!input) {
        throw InputError(file.string() + ": cannot be read");
    }
    for (std::string block(1 << 20, '\0'); input.read(block.data(), std::ssize(block)) || input.gcount() > 0;) {
        take(std::string_view(block).substr(0, input.gcount()));
    }
}

/// The folder above all of them, and one more, since a data set may take its title from that.
fs::path rootOf(const std::vector<fs::path>& paths)
{
    fs::path root = paths.front().parent_path();
    while (std::ranges::any_of(paths,
                               [&](const fs::path& path) { return *path.lexically_relative(root).begin() == ".."; })) {
        root = root.parent_path();
    }
    return root.parent_path();
}

void writeTar(Subprocess& receiver, const fs::path& root, const std::vector<fs::path>& files,
              const Cancellation& cancellation)
{
    const std::unique_ptr<archive, int (*)(archive*)> tar(archive_write_new(), archive_write_free);
    archive_write_set_format_pax_restricted(tar.get());
    const auto pass = [](archive*, void* to, const void* bytes, std::size_t count) {
        return static_cast<Subprocess*>(to)->write({static_cast<const char*>(bytes), count})
                   ? static_cast<la_ssize_t>(count)
                   : -1;
    };
    archive_write_open(tar.get(), &receiver, nullptr, pass, nullptr);
    for (const fs::path& file : files) {
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
        archive_entry_set_pathname(entry.get(), file.lexically_relative(root).c_str());
        archive_entry_set_mode(entry.get(), AE_IFREG | 0600);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file_size(file)));
        archive_write_header(tar.get(), entry.get());
        // A failure shows as the receiver's silence.
        forEachBlock(file, [&](std::string_view block) {
            cancellation.throwIfRequested();
            archive_write_data(tar.get(), block.data(), block.size());
        });
    }
}

std::vector<fs::path> filesOfGraph(GraphChoice choice)
try {
    choice.undirected = false;
    return openGraph(choice, 0).files;
} catch (const TooLarge&) {
    // It is meant for a larger machine, so which of a folder's files it needs cannot be found out here.
    const Location named = locate(choice.name);
    std::vector<fs::path> files;
    std::ranges::transform(is_directory(named.path) ? filesIn(named) : std::vector{named}, std::back_inserter(files),
                           &Location::path);
    return files;
}

} // namespace

Workload Courier::deliver(Workload workload, const std::function<void(const std::string&)>& onStage,
                          const Cancellation& cancellation)
{
    GraphChoice alone = workload.graph;
    std::ranges::for_each(alone.sideFiles(), [](std::string* name) { name->clear(); });
    alone.nodeColumns = alone.graphColumns = "";
    GraphChoice& graph = workload.graph;
    std::optional<ModuleName> module = moduleNamed(workload.model);
    std::vector names{&graph.name, module ? &module->file : &workload.model, &workload.weightsFile};
    std::ranges::copy(graph.sideFiles(), std::back_inserter(names));
    for (std::string* name : names) {
        if (!fs::path(*name).is_absolute()) {
            continue;
        }
        Delivered& known = m_delivered[*name];
        if (known.path.empty() || known.stamp != stampOf(known.files)) {
            onStage("Reading " + fs::path(*name).filename().string());
            const Files files = name == &graph.name ? filesOfGraph(alone) : Files{locate(*name).path};
            known = {files, stampOf(files), send(*name, files, onStage, cancellation)};
        }
        *name = known.path;
    }
    workload.model = module ? module->text() : workload.model;
    return workload;
}

std::string Courier::send(const std::string& name, const Files& files,
                          const std::function<void(const std::string&)>& onStage,
                          const Cancellation& cancellation) const
{
    Files all;
    std::ranges::transform(files, std::back_inserter(all), &fs::path::lexically_normal);
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    const fs::path root = rootOf(all);
    std::string digest;
    for (const fs::path& file : all) {
        digest = digestOf(digest.append(file.lexically_relative(root).string()));
        forEachBlock(file, [&](std::string_view block) { digest = digestOf(digest.append(digestOf(block))); });
    }
    const TemporaryFolder folder;
    const std::unique_ptr<Subprocess> receiver = m_host.start({"receive", digest}, folder.path() / "log");
    try {
        Deadline deadline = Host::greetingDeadline();
        while (const std::optional<std::string> line = receiver->readLine(&cancellation, deadline)) {
            if (const std::size_t start = line->find(hasFiles); start != std::string::npos) {
                const fs::path there = line->substr(start + hasFiles.size());
                return (there / fs::path(name).lexically_normal().lexically_relative(root)).lexically_normal();
            }
            if (line->ends_with(asksForFiles)) {
                onStage(std::format("Sending {} to {}", fs::path(name).filename().string(), m_host.name));
                writeTar(*receiver, root, all, cancellation);
                receiver->closeInput();
                deadline = Deadline::max();
            }
        }
    } catch (const TimedOut&) {
        throw m_host.neverGreeted(folder.path() / "log");
    }
    throw std::runtime_error(m_host.whyEnded(*receiver, folder.path() / "log"));
}

void receiveParcel(const std::string& digest)
{
    if (digest.empty() || digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
        throw InputError(inQuotes(digest) + " is no digest");
    }
    const fs::path folder = cacheFolder() / "received" / digest;
    if (!exists(folder)) {
        const fs::path partial = std::format("{}.partial-{}", folder.string(), getpid());
        create_directories(partial);
        permissions(partial, fs::perms::owner_all);
        current_path(partial);
        std::cout << asksForFiles << '\n' << std::flush;
        const std::unique_ptr<archive, int (*)(archive*)> tar(archive_read_new(), archive_read_free);
        archive_read_support_format_tar(tar.get());
        int status = archive_read_open_fd(tar.get(), STDIN_FILENO, 1 << 16);
        for (archive_entry* entry = nullptr;
             status == ARCHIVE_OK && (status = archive_read_next_header(tar.get(), &entry)) == ARCHIVE_OK;) {
            status = archive_read_extract(tar.get(), entry,
                                          ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS |
                                              ARCHIVE_EXTRACT_SECURE_SYMLINKS);
        }
        // Another sender may have been quicker, with the same files.
        std::error_code ignored;
        if (status == ARCHIVE_EOF) {
            rename(partial, folder, ignored);
        }
        remove_all(partial, ignored);
        if (!exists(folder)) {
            const char* cause = archive_error_string(tar.get());
            throw std::runtime_error(
                std::format("the files did not arrive whole: {}", cause != nullptr ? cause : "unknown cause"));
        }
    }
    std::cout << hasFiles << folder.string() << '\n';
}

} // namespace gnnscope
