# What scripts/pack-offline needs.
name: gnnscope-pack
channels:
  - conda-forge
  - nodefaults
dependencies:
  - patchelf
