# What scripts/frameworks installs for the dgl back end. DGL's last release needs an older PyTorch than PyG does.
name: gnnscope-dgl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.11.*
  - dgl 2.3.0 py311h1772aec_0
  - pytorch 2.3.1 cpu_mkl*
  - torchdata <0.10
  - numpy <2
  - scikit-learn
  - setuptools
