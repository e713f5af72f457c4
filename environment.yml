# What ./run and tests/run build with. The checking tools are in .ci/environment.yml.
name: gnnscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx 15.*
  - cmake 4.*
  - ninja 1.*
  - ccache 4.*
  - qt6-main 6.11.*
  - qt6-charts 6.11.*
  - libgl-devel
  - fonts-conda-forge
  - libtorch 2.14.* cpu_mkl*
  - libhwy 1.4.*
  - sqlitecpp 3.3.*
  - libsqlite 3.*
  - cli11 2.*
  - nlohmann_json 3.12.*
  - tomlplusplus 3.*
  - libarchive 3.8.*
  - zlib 1.*
  - libcurl 8.*
  - libhwloc 2.*
  - metis 5.1.0
  - pugixml 1.*
  - libutf8proc 2.*
  - libmatio 1.5.*
  - libparquet 25.*
