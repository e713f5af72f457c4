# What packaging/wheel packs with.
name: gnnscope-wheel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - patchelf 0.*
  - python 3.11.*
  - wheel 0.*
