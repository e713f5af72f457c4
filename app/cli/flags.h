#pragma once

#include "app/cli/commands.h"

#include <CLI/CLI.hpp>

#include <map>

namespace gnnscope {

using Commands = std::map<const CLI::App*, int (*)(const Options&)>;

/// Declares every command with its flags, which parsing then writes into `options`.
Commands declareCommands(CLI::App& app, Options& options);

} // namespace gnnscope
