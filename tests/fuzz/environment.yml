# What tests/fuzz/run compiles with. The libraries come from the project's own environment.
name: gnnscope-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx 22.*
  - compiler-rt 22.*
