# What scripts/frameworks installs for the pyg back end.
name: gnnscope-pyg
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.11.* # CI's mypy reads no newer syntax
  - pytorch 2.7.* cpu_mkl* # the newest that pyg-lib is built for
  - pytorch_geometric 2.*
  - pyg-lib 0.4.* cpu* # for the neighbour loader
  - cloudpickle 3.* # for gnnscope.compare()
  - ipykernel 6.* # for the example notebook
  - nbclient 0.*
  - gxx 14.* # for torch.compile
