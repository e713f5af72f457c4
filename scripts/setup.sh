# shellcheck shell=bash
# Environment and build steps that ./run, tests/run and .ci/run share. Source it; messages go to standard error.

project_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$project_root/build
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/gnnscope
cuda_choice=$cache_dir/use-cuda # scripts/gpu makes this file
micromamba_release=${GNNSCOPE_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0}

say() { printf 'gnnscope: %s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

# download URL FILE
download() {
    if command -v curl >/dev/null; then
        curl --fail --location --show-error --progress-bar --retry 2 --output "$2" "$1"
    elif command -v wget >/dev/null; then
        wget --quiet --output-document "$2" "$1"
    else
        fail "neither curl nor wget is installed. Install one of them, or micromamba."
    fi
}

# fetch_micromamba FILE: the program appears under its name only once its checksum has matched.
fetch_micromamba() {
    local url=$micromamba_release/micromamba-linux-64 partial=$1.partial.$$ published actual
    say "fetching micromamba from $url"
    mkdir -p "$(dirname "$1")"
    if ! download "$url" "$partial" || ! download "$url.sha256" "$partial.sha256"; then
        rm -f "$partial" "$partial.sha256"
        fail "could not download $url. Check the network, or install micromamba, mamba or conda."
    fi
    published=$(head -c 64 "$partial.sha256")
    actual=$(sha256sum <"$partial" | head -c 64)
    rm -f "$partial.sha256"
    if [[ $published != "$actual" ]]; then
        rm -f "$partial"
        fail "the download of micromamba does not match its published checksum, so it was deleted. Try again."
    fi
    chmod +x "$partial"
    mv "$partial" "$1"
}

# Prints the path of micromamba, mamba or conda.
package_manager() {
    local name fetched=$cache_dir/bin/micromamba
    for name in micromamba mamba conda; do
        if type -P "$name"; then return; fi
    done
    [[ -x $fetched ]] || fetch_micromamba "$fetched"
    printf '%s\n' "$fetched"
}

# as_chosen FILE.yml: prints its path or, after scripts/gpu, that of a copy that asks for a libtorch with CUDA.
as_chosen() {
    local text copy
    text=$(<"$1")
    if [[ ! -e $cuda_choice || ! $text =~ libtorch\ [0-9.*]+\ cpu_mkl ]]; then
        printf '%s\n' "$1"
        return
    fi
    text=${text/"${BASH_REMATCH[0]}"/libtorch 2.10.* cuda130_mkl}
    # That libtorch needs an older Abseil than the newest Parquet does.
    text=${text/libparquet 25.\*/libparquet >=24}
    copy=$cache_dir/with-cuda-$(sha256sum <<<"$text" | head -c 12).yml
    [[ -e $copy ]] || printf '%s\n' "$text" >"$copy"
    printf '%s\n' "$copy"
}

# environment_for FILE.yml: prints the folder of that environment, creating it if need be. The folder is named after
# the file's content, so checkouts with different dependencies never change each other's environment.
environment_for() (
    set -e
    packages=$(as_chosen "$1")
    prefix=$cache_dir/env-$(sha256sum <"$packages" | head -c 12)
    if [[ ! -e $prefix/.complete ]]; then
        mkdir -p "$cache_dir"
        exec 9>"$cache_dir/setup.lock"
        flock 9
    fi
    if [[ ! -e $prefix/.complete ]]; then
        manager=$(package_manager) || exit 1
        say "installing the packages of ${1#"$project_root"/} into $prefix (once)"
        rm -rf "$prefix"
        export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache_dir/mamba} CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
        "$manager" env create --prefix "$prefix" --file "$packages" >&2 </dev/null ||
            fail "the packages could not be installed; the cause is above. Running again starts afresh."
        touch "$prefix/.complete"
    fi
    printf '%s\n' "$prefix"
)

# build TARGET...: sets up, configures and builds, and says nothing when there is nothing to do.
build() (
    set -e
    prefix=$(environment_for "$project_root/environment.yml") || exit 1
    export PATH=$prefix/bin:$PATH CCACHE_DIR=$cache_dir/ccache CCACHE_BASEDIR=$project_root
    if [[ -e $cuda_choice ]] && ! nvcc --version 2>/dev/null | grep -q 'release 13'; then
        PATH=$(environment_for "$project_root/scripts/environments/cuda.yml")/bin:$PATH || exit 1
    fi
    # Flags meant for another toolchain, such as those of an active conda environment, must not reach this one.
    unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
    mkdir -p "$build_dir"
    exec 9>"$build_dir/build.lock"
    flock 9

    # CMake's cache holds absolute paths, so a moved checkout, a new environment or another nvcc starts from a fresh one.
    configured_for="$project_root $prefix $(type -P nvcc || true)"
    if [[ ! -e $build_dir/build.ninja || $(cat "$build_dir/configured-for" 2>/dev/null) != "$configured_for" ]]; then
        say "configuring"
        if [[ -e /proc/driver/nvidia/version || -e /dev/dxg ]] && [[ ! -e $cuda_choice ]]; then
            say "this machine may have an NVIDIA GPU. scripts/gpu sets up CUDA, with libtorch and PyG to compare with."
        fi
        cmake --fresh -Wno-author --log-level=WARNING -S "$project_root" -B "$build_dir" -G Ninja \
            -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_COMPILER="$prefix/bin/g++" \
            -DCMAKE_CXX_COMPILER_LAUNCHER="$prefix/bin/ccache" -DCMAKE_CUDA_COMPILER_LAUNCHER="$prefix/bin/ccache" \
            >&2 || fail "configuring failed; the cause is above."
        printf '%s\n' "$configured_for" >"$build_dir/configured-for"
    fi
    if [[ $(ninja -C "$build_dir" -n "$@" 2>&1) != *"no work to do"* ]]; then
        say "building"
        ninja -C "$build_dir" -j "$(nproc)" "$@" >&2 </dev/null || fail "the build failed; the cause is above."
    fi
)
