# Nearly all of the suite's time goes to the loops of these layers. They keep the checks of bounds, of freed memory and of
# arithmetic, but not those that would test every pointer again, keep every vector out of its register, or allocate every
# call's frame. Those frames are also not aligned for the vectors of AVX-512.
function(spare_inner_loops)
    foreach(layer IN ITEMS cpu_kernels graph profiling reference)
        target_compile_options(${layer} PRIVATE -O1 -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr
            -fno-sanitize-address-use-after-scope --param=asan-use-after-return=0
        )
    endforeach()
endfunction()
cmake_language(DEFER CALL spare_inner_loops)
