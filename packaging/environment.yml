name: gnnscope-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build 0.*
