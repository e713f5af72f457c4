# Builds by itself, with only a C++20 compiler and the CUDA toolkit, and also as a part of the tests.
if(NOT PROJECT_NAME)
    cmake_minimum_required(VERSION 3.26)
    project(gpu_check LANGUAGES CXX)
    set(CMAKE_CXX_STANDARD 20)
    set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
    include(../../cmake/cuda.cmake)
    if(NOT GNNSCOPE_HAS_CUDA)
        message(FATAL_ERROR "This needs the nvcc of CUDA 13 on PATH, with cuBLAS, cuSPARSE and CUPTI.")
    endif()
    find_package(Threads REQUIRED)
    set(sources
        engine/graph/block_schedule engine/graph/build_graph engine/graph/dataset engine/graph/generators
        engine/graph/graph engine/graph/hub_split engine/graph/karate engine/graph/merged_repeats
        engine/graph/row_clusters engine/graph/tiles engine/graph/typed_graph
        profiling/control_group profiling/gpu_monitor profiling/gpu_summary profiling/metric profiling/process
        profiling/span_recorder profiling/statistics support/linux/this_process support/quantities support/text
    )
    list(TRANSFORM sources REPLACE "(.+)" "${GNNSCOPE_ROOT}\\1.cpp")
    add_library(graph STATIC ${sources})
    target_include_directories(graph PUBLIC ${GNNSCOPE_ROOT})
    target_link_libraries(graph PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endif()

add_library(kernel_checks STATIC edge_checks.cpp kernel_checks.cpp races.cpp row_checks.cpp search_checks.cpp stream_checks.cpp)
target_include_directories(kernel_checks PUBLIC ${GNNSCOPE_ROOT})
target_link_libraries(kernel_checks PUBLIC graph)

if(GNNSCOPE_HAS_CUDA)
    add_executable(gpu_check main.cpp)
    target_link_libraries(gpu_check PRIVATE kernel_checks cuda_kernels cupti_profiler)
endif()
