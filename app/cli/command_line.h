#pragma once

namespace gnnscope {

/// Parses the arguments, runs their command and returns the exit status. The cause of a failure goes to standard error.
int runCommandLine(int argc, char** argv);

} // namespace gnnscope
