// With GCC 15, every file that calls std::format compiles the formatters of all built-in types anew, which takes two
// seconds. This leaves that to text.cpp.
#pragma once

#include <format>

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE == 15
#define GNNSCOPE_FORMAT_SCANNER std::__format::_Formatting_scanner<std::format_context::iterator, char>
extern template class GNNSCOPE_FORMAT_SCANNER;
#endif
