# Three conda packages, so that a server needs no Qt, and a script neither Qt nor a second libtorch. packaging/build builds them.
context:
  version: 0.1.0

recipe:
  name: gnnscope
  version: ${{ version }}

source:
  path: ..

outputs:
  - package:
      name: gnnscope
    build:
      script: bash packaging/component.sh cli gnnscope OFF
    requirements:
      build:
        - gxx_linux-64 15.*
        - sysroot_linux-64 2.28.*
        - cmake 4.*
        - ninja 1.*
      host:
        - cli11 2.*
        - libarchive 3.8.*
        - libcurl 8.*
        - libhwloc 2.*
        - libhwy 1.4.*
        - libmatio 1.5.*
        - libparquet 25.*
        - libsqlite 3.*
        - libtorch 2.14.* cpu_mkl*
        - libutf8proc 2.*
        - llvm-openmp
        - metis 5.1.0.*
        - nlohmann_json 3.12.*
        - pugixml 1.*
        - sqlitecpp 3.3.*
        - tomlplusplus 3.*
        - zlib 1.*
      run:
        - libparquet 25.*
        - libtorch 2.14.* cpu_mkl*
        - llvm-openmp
        - sqlitecpp 3.3.*
    tests:
      - script:
          - gnnscope run karate --rounds 1 --workspace test.gnnscope --report test.md
    about:
      summary: A performance explorer for graph neural networks, on the command line
      license: Apache-2.0
      license_file: [LICENSE, docs/credits.md]

  - package:
      name: gnnscope-ui
    build:
      script: bash packaging/component.sh window gnnscope-ui ON
    requirements:
      build:
        - gxx_linux-64 15.*
        - sysroot_linux-64 2.28.*
        - cmake 4.*
        - ninja 1.*
      host:
        - ${{ pin_subpackage("gnnscope", exact=True) }}
        - cli11 2.*
        - libgl-devel
        - libhwloc 2.*
        - libsqlite 3.*
        - metis 5.1.0.*
        - nlohmann_json 3.12.*
        - qt6-charts 6.11.*
        - qt6-main 6.11.*
        - tomlplusplus 3.*
        - zlib 1.*
      run:
        - ${{ pin_subpackage("gnnscope", exact=True) }}
        - fonts-conda-forge
    tests:
      - script:
          - gnnscope run karate --rounds 1 --workspace test.gnnscope --report test.pdf
    about:
      summary: The window of gnnscope, and its reports with charts
      license: GPL-3.0-only
      license_file: [packaging/GPL-3.0.txt, LICENSE, docs/credits.md]

  - package:
      name: python-gnnscope
    build:
      script:
        - bash packaging/component.sh python gnnscope-python OFF
        - mv "$PREFIX/lib/gnnscope/python/gnnscope" "$SP_DIR"
      python:
        version_independent: true
    requirements:
      build:
        - gxx_linux-64 15.*
        - sysroot_linux-64 2.28.*
        - cmake 4.*
        - ninja 1.*
      host:
        - cli11 2.*
        - libarchive 3.8.*
        - libcurl 8.*
        - libhwloc 2.*
        - libhwy 1.4.*
        - libmatio 1.5.*
        - libparquet 25.*
        - libsqlite 3.*
        - libtorch 2.14.* cpu_mkl*
        - libutf8proc 2.*
        - llvm-openmp
        - metis 5.1.0.*
        - nlohmann_json 3.12.*
        - pugixml 1.*
        - sqlitecpp 3.3.*
        - tomlplusplus 3.*
        - zlib 1.*
        - python 3.11.*
      # Configuring needs all of those, but the library links only Highway and METIS.
      ignore_run_exports:
        from_package:
          [libarchive, libcurl, libhwloc, libmatio, libparquet, libsqlite, libtorch, libutf8proc, llvm-openmp, pugixml,
           python, sqlitecpp, tomlplusplus, zlib]
      run:
        - cloudpickle
        - numpy
        - python >=3.11
        - pytorch >=2.7
        - pytorch_geometric >=2.5
    tests:
      - script:
          - python -c "import gnnscope, torch, torch_geometric.nn as gnn; fast = gnnscope.accelerate(gnn.SAGEConv(4, 4));
            fast(torch.rand(9, 4), torch.randint(9, (2, 30))); assert 'stayed' not in gnnscope.explain(fast)"
    about:
      summary: Runs an unchanged PyG model on gnnscope's CPU kernels
      license: Apache-2.0
      license_file: [LICENSE, docs/credits.md]
