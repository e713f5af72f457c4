#pragma once

#include "support/format_once.h"

#include <stdexcept>

namespace gnnscope {

/// A fault in what the user gave: a file, a flag or a model. The command line exits 2 on it, and 1 on anything else.
/// The message is for the user, and names the place and the cause.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The input is sound, but this machine lacks the memory for it.
class TooLarge : public InputError {
public:
    using InputError::InputError;
};

} // namespace gnnscope
