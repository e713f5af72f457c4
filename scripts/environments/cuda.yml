# The CUDA toolkit, for a machine that has none on its PATH.
name: gnnscope-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version 13.1.*
  - cuda-nvcc-impl
  - cuda-cudart-static
  - cuda-cupti-dev
  - libcublas-dev
  - libcusparse-dev
