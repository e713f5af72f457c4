# CUDA is optional. With the nvcc of CUDA 13 on PATH, this sets GNNSCOPE_HAS_CUDA. tests/gpu includes it too.
include(CheckLanguage)
option(GNNSCOPE_CUDA "Build the GPU back end if nvcc is found" ON)
set(GNNSCOPE_ROOT ${CMAKE_CURRENT_LIST_DIR}/..)
cmake_path(NORMAL_PATH GNNSCOPE_ROOT)

# What runs both on a GPU and on the tests' host shim.
set(GNNSCOPE_CUDA_SOURCES aggregate.cu attention.cu block_loop.cu cuda_gpu.cpp device_memory.cpp elementwise.cu
    fused_loop.cu grouped_products.cu library_sum.cpp recording.cpp search.cu temporal.cu tiles.cu training.cu
)
list(TRANSFORM GNNSCOPE_CUDA_SOURCES PREPEND ${GNNSCOPE_ROOT}engine/kernels/cuda/)

if(GNNSCOPE_CUDA)
    # Both halves must share one standard library. check_language() would forget a variable that is not in the environment.
    set(ENV{CUDAHOSTCXX} ${CMAKE_CXX_COMPILER})
    check_language(CUDA)
    find_package(CUDAToolkit 13 QUIET)
endif()
if(NOT (GNNSCOPE_CUDA AND CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND AND TARGET CUDA::cupti))
    return()
endif()
set(GNNSCOPE_HAS_CUDA ON)

# Machine code for Ampere and Hopper from one PTX, which the driver also compiles for newer GPUs. The kernels use nothing
# that Ampere lacks, and CMake's own list of architectures would compile them once for each.
set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "")
if(NOT CMAKE_CUDA_ARCHITECTURES)
    string(APPEND CMAKE_CUDA_FLAGS " -arch=compute_80 -code=sm_80,sm_90,compute_80")
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG -lineinfo")
enable_language(CUDA)

add_library(cuda_kernels OBJECT ${GNNSCOPE_CUDA_SOURCES})
target_include_directories(cuda_kernels PUBLIC ${GNNSCOPE_ROOT})
target_link_libraries(cuda_kernels PUBLIC CUDA::cudart_static CUDA::cublas CUDA::cusparse)
target_compile_options(cuda_kernels PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr -Werror=all-warnings>
)
# clang-tidy reads these files as the shim compiles them.
set_target_properties(cuda_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(cupti_profiler STATIC ${GNNSCOPE_ROOT}profiling/cupti/activity.cpp
    ${GNNSCOPE_ROOT}profiling/cupti/cupti_profiler.cpp ${GNNSCOPE_ROOT}profiling/cupti/range_counters.cpp
)
target_include_directories(cupti_profiler PUBLIC ${GNNSCOPE_ROOT})
target_link_libraries(cupti_profiler PUBLIC CUDA::cudart_static CUDA::cupti)

# nvcc reads the standard headers three times for each file, which takes longer than most of the kernels do.
if(GNNSCOPE_UNITY)
    set_target_properties(cuda_kernels cupti_profiler PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
