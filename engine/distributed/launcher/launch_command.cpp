#include "engine/distributed/launcher/launch_command.h"

#include "engine/network/communicator.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/subprocess.h"
#include "support/text.h"

#include <format>
#include <iomanip>
#include <sstream>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// Empty outside a checkout.
fs::path scriptThatBuildsModule()
{
    const fs::path root = thisProgram().parent_path().parent_path().parent_path();
    return fs::exists(root / "scripts/mpi") && thisProgram().parent_path() == root / "build/bin" ? root / "scripts/mpi"
                                                                                                 : fs::path();
}

/// At spaces, except within double quotes. No shell sees them.
std::vector<std::string> wordsOfLauncher(const std::string& launcher)
{
    std::istringstream stream(launcher);
    std::vector<std::string> words;
    for (std::string word; stream >> std::quoted(word);) {
        words.push_back(word);
    }
    return words;
}

/// MPICH's usual launcher listens on every interface. This one of MPICH's opens no port, and starts ranks only here.
std::vector<std::string> launcherForThisMachine(int ranks)
{
    constexpr int mostForked = 64;
    const fs::path forker = fs::path(mpiLauncher()).replace_filename("mpiexec.gforker");
    if (ranks <= mostForked && forker.is_absolute() && fs::exists(forker)) {
        return {forker, "-exitinfo"};
    }
    return {mpiLauncher()};
}

std::string checkedHosts(const std::string& hosts)
{
    std::vector<std::string> names;
    for (const std::string_view part : split(hosts, ',')) {
        const std::string_view name = trimmed(part);
        const auto isPlain = [](unsigned char letter) {
            return std::isalnum(letter) != 0 ||
                   std::string_view(".-_:@[]").find(static_cast<char>(letter)) != std::string_view::npos;
        };
        if (name.empty() || name.starts_with('-') || !std::ranges::all_of(name, isPlain)) {
            throw InputError(std::format(
                "--hosts: {} is no host's name. Give names with commas between, as in node1,node2", inQuotes(name)));
        }
        names.emplace_back(name);
    }
    return joined(names, ",");
}

} // namespace

std::string mpiLauncher()
{
    if (!fs::exists(networkModulePath())) {
        throw InputError(scriptThatBuildsModule().empty()
                             ? "Ranks need MPI, and this gnnscope has no module for it. "
                               "Build share/gnnscope/network/mpi against your MPI, as docs/distributed.md shows."
                             : "Ranks need MPI, which is not set up. Their first use "
                               "installs MPICH. Or run scripts/mpi, with the folder of "
                               "your own MPI if you have one.");
    }
    const std::string named = lastLineOf(networkModulePath().replace_filename("gnnscope-mpiexec.txt"));
    return fs::exists(named) ? named : "mpiexec";
}

void requireMpi(const Cancellation& cancellation)
{
    // Once for each process, since the module's source or its MPI may have changed since it was built.
    static bool isBuilt = false;
    if (const fs::path script = scriptThatBuildsModule(); !isBuilt && !script.empty()) {
        const fs::path source = script.parent_path().parent_path() / "engine/network";
        std::error_code absent;
        const fs::file_time_type built = fs::last_write_time(networkModulePath(), absent);
        const auto isNewer = [&](const char* name) { return fs::last_write_time(source / name) > built; };
        if (absent || isNewer("network.h") || isNewer("mpi/mpi_network.cpp") || mpiLauncher() == "mpiexec") {
            const TemporaryFolder folder;
            Subprocess building({script}, {.log = folder.path() / "log", .ownGroup = true});
            while (building.readLine(&cancellation)) {
            }
            if (building.wait() != 0) {
                throw InputError(
                    std::format("Ranks need MPI, which could not be set up. Run scripts/mpi to see why, with the "
                                "folder of your own MPI if you have one. It ended with: {}",
                                lastLineOf(folder.path() / "log")));
            }
        }
        isBuilt = true;
    }
    mpiLauncher();
}

LaunchCommand launchCommandFor(int ranks, const Launch& launch)
{
    LaunchCommand command{.words = wordsOfLauncher(launch.launcher)};
    const bool inSlurm = std::getenv("SLURM_JOB_ID") != nullptr;
    command.staysHere = command.words.empty() && launch.hosts.empty() && !inSlurm;
    if (command.staysHere) {
        command.words = launcherForThisMachine(ranks);
    } else if (command.words.empty()) {
        command.words = {inSlurm ? "srun" : mpiLauncher()};
    }
    const bool isSrun = fs::path(command.words.front()).filename() == "srun";
    if (isSrun) {
        // Several variants hold their ranks at once, and only rank 0 reads orders.
        command.words.insert(command.words.end(), {"--overlap", "--input=0", "--kill-on-bad-exit", "--cpu-bind=none"});
    }
    command.words.insert(command.words.end(), {"-n", std::to_string(ranks)});
    if (!launch.hosts.empty()) {
        command.words.insert(command.words.end(), {isSrun ? "--nodelist" : "-host", checkedHosts(launch.hosts)});
    }

    // Open MPI would bind all of a rank's threads to one core.
    command.variables = {{"OMPI_MCA_hwloc_base_binding_policy", "none"},
                         {"PRTE_MCA_hwloc_default_binding_policy", "none"}};
    if (command.staysHere) {
        // The ranks talk through shared memory, and none listens on an outside interface.
        command.variables.insert({{"UCX_TLS", "self,sm"},
                                  {"FI_TCP_IFACE", "lo"},
                                  {"FI_SOCKETS_IFACE", "lo"},
                                  {"HYDRA_IFACE", "lo"},
                                  {"OMPI_MCA_btl", "^tcp"},
                                  {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                  {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}});
    }
    // The user's own settings win.
    std::erase_if(command.variables,
                  [](const auto& variable) { return std::getenv(variable.first.c_str()) != nullptr; });
    return command;
}

} // namespace gnnscope
