// Debian's asmjit archive is not position-independent, but only its reference to `stderr` stops it from linking into a
// shared library. The linker's --wrap=stderr sends that reference to a hidden copy.

#include <cstdio>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses these names.
extern "C" {
extern FILE* __real_stderr;
FILE* __wrap_stderr = __real_stderr;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
