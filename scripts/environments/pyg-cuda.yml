# What scripts/frameworks installs for the pyg back end after scripts/gpu. PyTorch's own wheels for Linux come with CUDA 13.
# It has no pyg-lib, and so no neighbour loader.
name: gnnscope-pyg-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.11.*
  - gxx 14.* # for torch.compile
  - pip
  - pip:
      - torch==2.11.*
      - torch-geometric==2.*
      - cloudpickle==3.* # for gnnscope.compare()
