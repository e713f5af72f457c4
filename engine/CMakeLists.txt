# The window links graph, model, codegen and optimizations. Only backends sees libtorch.

add_layer(graph FOLDER graph
    SOURCES build_graph.cpp catalogue.cpp community_order.cpp completion.cpp dataset.cpp generators.cpp gorder.cpp
        graph.cpp karate.cpp node_order.cpp partition.cpp summary.cpp
    USES profiling Threads::Threads
    HIDES Metis
)
add_layer(formats FOLDER formats
    SOURCES foreign.cpp labels.cpp node_rows.cpp open_graph.cpp published.cpp reading.cpp recognise.cpp save_npz.cpp
        side_files.cpp
        arrays/array.cpp arrays/npy.cpp arrays/pickle.cpp arrays/pickled_arrays.cpp arrays/sparse.cpp
        arrays/torch_file.cpp
        bytes/download.cpp bytes/input.cpp bytes/location.cpp
        edges/attributes.cpp edges/edge_rows.cpp edges/id_space.cpp edges/layout.cpp edges/plain_rows.cpp
        edges/roles.cpp edges/time_column.cpp
        graphs/dimacs.cpp graphs/edge_table.cpp graphs/linqs.cpp graphs/matrix_market.cpp graphs/metis.cpp
        graphs/numpy.cpp graphs/ogb.cpp graphs/planetoid.cpp graphs/tu.cpp
        text/columns.cpp text/dates.cpp text/fields.cpp text/lines.cpp text/numbers.cpp text/table.cpp
    USES graph
    HIDES CURL::libcurl LibArchive::LibArchive ZLIB::ZLIB
)
add_layer(model FOLDER model
    SOURCES compiler.cpp functions.cpp lexer.cpp model.cpp model_builder.cpp model_file.cpp parser.cpp
    USES support
    HIDES resources
)
add_layer(optimizations FOLDER optimizations
    SOURCES backend.cpp optimization.cpp variant.cpp
        balance.cpp compile.cpp csr.cpp edge_tiling.cpp feature_blocking.cpp feature_cache.cpp fuse.cpp
        fuse_attention.cpp fuse_gather.cpp gpu.cpp index_width.cpp layout.cpp maxk.cpp pipeline.cpp precision.cpp prefetch.cpp
        reorder.cpp reuse_buffers.cpp sampler.cpp simd.cpp sparse_features.cpp transform_first.cpp
    USES graph
)
add_layer(codegen FOLDER codegen SOURCES body.cpp context.cpp module_writer.cpp script.cpp USES model HIDES resources)
add_layer(weights FOLDER weights SOURCES state_dict.cpp weights_file.cpp USES formats model)
add_layer(sampling FOLDER sampling
    SOURCES batch_stream.cpp feature_cache.cpp mapped_features.cpp sampler.cpp subgraph_samplers.cpp
    USES optimizations
    HIDES SharedOpenMP
)
add_layer(plan FOLDER plan
    SOURCES attention_pattern.cpp batch_problem.cpp objective.cpp operator_index.cpp plan.cpp problem.cpp scores.cpp
    USES model sampling
)
add_layer(reference FOLDER reference
    SOURCES checker.cpp evaluator.cpp gradients.cpp topology.cpp
    USES plan
    HIDES SharedOpenMP
)

add_layer(cpu_kernels FOLDER kernels/cpu
    SOURCES aggregate.cpp attention.cpp dense.cpp elementwise.cpp instruction_set.cpp max_backward.cpp maxk.cpp
        pointwise.cpp row_moves.cpp tasks.cpp training.cpp
    USES graph model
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
    SOURCES arena.cpp batch_runner.cpp cost.cpp edge_matrix.cpp full_graph_program.cpp kernel_graphs.cpp
        kernel_row_steps.cpp kernel_runner.cpp minibatch_program.cpp program.cpp step_runner.cpp stored_graph.cpp
        tensor_program.cpp tensors.cpp torch_graphs.cpp torch_runner.cpp
    USES cpu_kernels reference
    HIDES Libtorch
)
add_layer(frameworks FOLDER frameworks
    SOURCES child_process.cpp framework_program.cpp python.cpp
    USES backends codegen weights
    HIDES resources SharedOpenMP
)
