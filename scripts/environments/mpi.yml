# What scripts/mpi installs for variants with ranks.
name: gnnscope-mpi
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mpich 5.*
