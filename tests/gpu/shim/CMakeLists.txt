# The kernels' own source, compiled as C++ against this folder's stand-ins for CUDA's headers.
set(kernels ${GNNSCOPE_CUDA_SOURCES} planted_faults.cu)
add_library(cuda_shim STATIC ${kernels} accesses.cpp intrinsics.cpp libraries.cpp runtime.cpp threads.cpp)
list(FILTER kernels INCLUDE REGEX "\\.cu$")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
target_include_directories(cuda_shim BEFORE PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${GNNSCOPE_ROOT})
target_compile_options(cuda_shim PRIVATE -Wno-unknown-pragmas -fno-strict-aliasing)
target_link_libraries(cuda_shim PUBLIC support)

# See accesses.cpp. The address sanitizer cannot be combined with it.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set_source_files_properties(${kernels} PROPERTIES
        COMPILE_OPTIONS "-fsanitize=thread;--param=tsan-instrument-func-entry-exit=0"
    )
    target_compile_definitions(cuda_shim INTERFACE GNNSCOPE_SHIM_SWITCHES)
endif()
