#pragma once

#include "profiling/records.h"
#include "support/cancellation.h"

namespace gnnscope {

/// Throws InputError with the remedy, unless the module for MPI is there. In a checkout it first builds that, and
/// installs MPICH.
void requireMpi(const Cancellation& cancellation);

/// The launcher that belongs to the module. Throws InputError if that is not there, and installs nothing.
std::string mpiLauncher();

struct LaunchCommand {
    std::vector<std::string> words; ///< up to the program that each rank runs
    std::map<std::string, std::string> variables;
    bool staysHere = false; ///< all ranks run on this machine
};

/// Throws InputError.
LaunchCommand launchCommandFor(int ranks, const Launch& launch);

} // namespace gnnscope
