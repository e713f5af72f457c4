#pragma once

#include "support/cancellation.h"

// Ctrl-C, SIGTERM and a closed terminal. Each ends the program at once, after its temporary folders are removed, unless
// a command has work to save. Then the first only cancels that work, and a second one ends the program.
namespace gnnscope::interruption {

/// Once, at the start. A worker that was told to ignore Ctrl-C does so, since its parent cancels it.
void watch(bool isWorker);

/// Whether a signal is to cancel from now on. Only work that looks at cancellation() may ask for that.
void defer(bool deferring);
Cancellation& cancellation();

bool happened();
/// Ends the program as the signal would have, so that a shell stops its script too.
void passOn();

} // namespace gnnscope::interruption
