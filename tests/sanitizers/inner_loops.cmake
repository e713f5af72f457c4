# Nearly all of the suite's time goes to the loops of these layers. They keep the checks of bounds, of freed memory and of
# arithmetic, but not those that would test every pointer again or keep every vector out of its register.
function(spare_inner_loops)
    foreach(layer IN ITEMS cpu_kernels graph profiling reference)
        target_compile_options(${layer} PRIVATE -O1 -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr
            -fno-sanitize-address-use-after-scope
        )
    endforeach()
    # GCC's frames for finding a use after return are not aligned for the vectors of AVX-512.
    target_compile_options(cpu_kernels PRIVATE --param=asan-use-after-return=0)
endfunction()
cmake_language(DEFER CALL spare_inner_loops)
