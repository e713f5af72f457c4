#!/usr/bin/env bash
# Usage: component.sh COMPONENT TARGET UI. Builds and installs one package's files, inside the recipe's environment.
set -euo pipefail
unset CFLAGS CXXFLAGS CPPFLAGS
cmake -S . -B package-build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" \
    -DGNNSCOPE_CUDA=OFF -DGNNSCOPE_UI="$3"
cmake --build package-build --target "$2" --parallel "$CPU_COUNT"
cmake --install package-build --component "$1"
