# The checking tools of .ci/run. They stand apart so that a user's first start does not download them.
name: gnnscope-checks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools 22.*
  - clang-22 # the compiler's own headers, which clang-tidy reads
  - ruff 0.16.*
  - mypy 2.*
  - shellcheck 0.11.*
