# The window links graph, model and optimizations. Only backends sees libtorch.

add_layer(graph FOLDER graph
    SOURCES dataset.cpp generators.cpp graph.cpp karate.cpp node_order.cpp summary.cpp
    USES profiling
)
add_layer(formats FOLDER formats
    SOURCES archive_reader.cpp edge_list.cpp linqs.cpp npy.cpp npz.cpp open_graph.cpp text_table.cpp
    USES graph
    HIDES LibArchive::LibArchive
)
add_layer(model FOLDER model
    SOURCES compiler.cpp lexer.cpp model.cpp model_builder.cpp model_file.cpp parser.cpp
    USES support
    HIDES resources
)
add_layer(optimizations FOLDER optimizations
    SOURCES backend.cpp optimization.cpp variant.cpp
        balance.cpp fuse.cpp prefetch.cpp reorder.cpp reuse_buffers.cpp simd.cpp transform_first.cpp
    USES graph
)
add_layer(plan FOLDER plan SOURCES operator_index.cpp plan.cpp problem.cpp USES model optimizations)
add_layer(reference FOLDER reference SOURCES checker.cpp evaluator.cpp USES plan HIDES SharedOpenMP)

add_layer(cpu_kernels FOLDER kernels/cpu
    SOURCES aggregate.cpp dense.cpp instruction_set.cpp max_backward.cpp pointwise.cpp tasks.cpp training.cpp
    USES graph
    HIDES hwy::hwy SharedOpenMP
)
# simd=off must be truly scalar: Highway's one-lane target instead of its emulated vectors, and no vectorizing by GCC.
target_compile_definitions(cpu_kernels PRIVATE
    HWY_BROKEN_EMU128=1
    HWY_COMPILE_ALL_ATTAINABLE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_NEON|HWY_SCALAR))"
)
target_compile_options(cpu_kernels PRIVATE -fno-tree-vectorize -Wno-psabi)

add_layer(backends FOLDER backends
    SOURCES arena.cpp cost.cpp edge_matrix.cpp kernel_runner.cpp program.cpp tensors.cpp torch_runners.cpp
    USES cpu_kernels reference
    HIDES Libtorch
)
