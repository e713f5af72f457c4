# The kernels' own source, compiled as C++ against this folder's stand-ins for CUDA's headers.
add_library(cuda_shim STATIC ${GNNSCOPE_CUDA_SOURCES} libraries.cpp runtime.cpp threads.cpp)
set_source_files_properties(${GNNSCOPE_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
target_include_directories(cuda_shim BEFORE PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${GNNSCOPE_ROOT})
target_compile_options(cuda_shim PRIVATE -Wno-unknown-pragmas -fno-strict-aliasing)
target_link_libraries(cuda_shim PUBLIC support)
