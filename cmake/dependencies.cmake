find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(hwy REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

# add_found_library(TARGET HEADER LIBRARY...), for libraries without a CMake package that we can use.
function(add_found_library target header)
    add_library(${target} INTERFACE IMPORTED GLOBAL)
    find_path(${target}_INCLUDE_DIR ${header} REQUIRED)
    target_include_directories(${target} INTERFACE ${${target}_INCLUDE_DIR})
    foreach(library IN LISTS ARGN)
        find_library(${library}_LIBRARY ${library} REQUIRED)
        target_link_libraries(${target} INTERFACE ${${library}_LIBRARY})
    endforeach()
endfunction()

add_found_library(Hwloc hwloc.h hwloc)
add_found_library(Metis metis.h metis)
add_found_library(Pugixml pugixml.hpp pugixml)
add_found_library(Utf8proc utf8proc.h utf8proc)

# libtorch's own package looks for CUDA, MKL and protobuf, none of which a caller needs.
add_found_library(Libtorch ATen/ATen.h torch_cpu c10)
target_include_directories(Libtorch INTERFACE ${Libtorch_INCLUDE_DIR}/torch/csrc/api/include)

# Nothing of ours names a symbol of it, but loading it gives the baselines their GPU kernels.
find_library(torch_cuda_LIBRARY torch_cuda)
if(torch_cuda_LIBRARY)
    target_link_libraries(Libtorch INTERFACE -Wl,--push-state,--no-as-needed ${torch_cuda_LIBRARY} -Wl,--pop-state)
endif()

# Our kernels and libtorch must share one pool of threads, or one's idle threads spin during the other's round. So link
# the OpenMP runtime that libtorch loads: LLVM's where it lies beside it, which also serves GCC's calls.
add_library(SharedOpenMP INTERFACE IMPORTED)
cmake_path(GET torch_cpu_LIBRARY PARENT_PATH libtorch_folder)
find_library(OPENMP_RUNTIME omp PATHS ${libtorch_folder} NO_DEFAULT_PATH)
target_compile_options(SharedOpenMP INTERFACE -fopenmp)
target_link_libraries(SharedOpenMP INTERFACE $<IF:$<BOOL:${OPENMP_RUNTIME}>,${OPENMP_RUNTIME},-fopenmp>)

if(GNNSCOPE_UI)
    find_package(Qt6 6.8 REQUIRED COMPONENTS Widgets Charts Svg Test)
    # Qt's `slots` macro breaks libtorch's headers, and implicit conversions would read UTF-8 as Latin-1.
    target_compile_definitions(Qt6::Core INTERFACE QT_NO_KEYWORDS QT_NO_CAST_FROM_ASCII QT_NO_CAST_TO_ASCII)
endif()
