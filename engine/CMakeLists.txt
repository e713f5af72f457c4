# Only baselines sees libtorch, and the window links nothing that needs it.

add_layer(graph FOLDER graph
    SOURCES block_schedule.cpp build_graph.cpp catalogue.cpp cohesion.cpp community_order.cpp completion.cpp damage.cpp dataset.cpp
        feature_rows.cpp generators.cpp gorder.cpp graph.cpp hub_split.cpp karate.cpp merged_repeats.cpp node_order.cpp
        pairs.cpp partition.cpp relation_degrees.cpp row_clusters.cpp
        sources.cpp stream.cpp summary.cpp tile_figures.cpp tiles.cpp typed_graph.cpp
    USES profiling Threads::Threads
    HIDES Metis
)
add_layer(bundles FOLDER bundles SOURCES bundle.cpp USES graph HIDES ZLIB::ZLIB)
add_layer(formats FOLDER formats
    SOURCES foreign.cpp open_graph.cpp published.cpp reading.cpp recognise.cpp save_npz.cpp side_files.cpp
        modules/module_file.cpp
        arrays/array.cpp arrays/named_arrays.cpp arrays/npy.cpp arrays/pickle.cpp arrays/pickled_arrays.cpp
        arrays/sparse.cpp arrays/torch_file.cpp arrays/torch_values.cpp
        bytes/download.cpp bytes/input.cpp bytes/location.cpp
        edges/assembly.cpp edges/attributes.cpp edges/cell_kinds.cpp edges/edge_rows.cpp edges/id_space.cpp
        edges/layout.cpp edges/plain_rows.cpp edges/plausibility.cpp edges/relations.cpp edges/rows_above.cpp
        folders/choose_file.cpp folders/dgl_meta.cpp folders/folder_tables.cpp folders/read_folder.cpp
        graphs/adjacency.cpp graphs/array_graph.cpp graphs/described_graph.cpp graphs/dimacs.cpp graphs/edge_table.cpp
        graphs/gml.cpp graphs/linqs.cpp graphs/matlab.cpp graphs/matrix_market.cpp graphs/metis.cpp graphs/numpy.cpp
        graphs/ogb.cpp graphs/pajek.cpp graphs/planetoid.cpp graphs/pyg.cpp graphs/simple_graph.cpp graphs/tu.cpp
        graphs/xml.cpp
        parts/edge_scanner.cpp parts/parts_folder.cpp parts/parts_writer.cpp
        tables/collection.cpp tables/item_header.cpp tables/item_layout.cpp tables/item_table.cpp tables/labels.cpp
        tables/node_rows.cpp tables/roles.cpp tables/row_values.cpp tables/table_file.cpp tables/time_column.cpp
        tables/workbook.cpp
        text/columns.cpp text/dates.cpp text/fields.cpp text/lines.cpp text/names.cpp text/numbers.cpp text/table.cpp
        text/xml_file.cpp
        typed/hetero_data.cpp typed/triples.cpp typed/typed_dgl.cpp typed/typed_ogb.cpp
    USES bundles
    HIDES CURL::libcurl LibArchive::LibArchive Pugixml Utf8proc ZLIB::ZLIB ${CMAKE_DL_LIBS}
)

# add_format_module(NAME HEADER LIBRARY...) builds libgnnscope-NAME.so, which is loaded only for a file that needs it.
# Without the libraries, as on a server without a network, such a file is refused.
add_custom_target(format_modules)
function(add_format_module name header)
    find_path(${name}_HEADERS ${header})
    if(${name}_HEADERS)
        add_found_library(${name}_libraries ${header} ${ARGN})
        add_library(gnnscope-${name} MODULE formats/modules/${name}.cpp)
        target_link_libraries(gnnscope-${name} PRIVATE ${name}_libraries support)
        set_target_properties(gnnscope-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
        add_dependencies(format_modules gnnscope-${name})
    endif()
endfunction()
add_format_module(matlab matio.h matio)
add_format_module(parquet parquet/file_reader.h parquet arrow)

add_layer(ir FOLDER ir
    SOURCES flow.cpp model.cpp
    USES support
)
add_layer(language FOLDER language UNTIMED
    SOURCES compiler.cpp composite_functions.cpp data_functions.cpp functions.cpp lexer.cpp model_builder.cpp
        model_file.cpp model_finishing.cpp model_inputs.cpp parameter_names.cpp parser.cpp stages.cpp
        temporal_builder.cpp temporal_functions.cpp
        typed/copies_of_layers.cpp typed/pair_places.cpp typed/stacked_parameters.cpp typed/typed_functions.cpp
        typed/typed_model.cpp
    USES ir
    HIDES resources
)
add_layer(optimizations FOLDER optimizations UNTIMED
    SOURCES backend.cpp optimization.cpp variant.cpp
        autocast.cpp balance.cpp balance_blocks.cpp cache_norm.cpp compile.cpp
        csr.cpp cuda_graphs.cpp cusparse.cpp edge_tiling.cpp feature_blocking.cpp
        feature_cache.cpp fuse.cpp fuse_attention.cpp fuse_gather.cpp fuse_transform.cpp gpu.cpp index_width.cpp
        layout.cpp maxk.cpp pipeline.cpp precision.cpp prefetch.cpp privacy.cpp reorder.cpp reuse_buffers.cpp row_clusters.cpp
        sampler.cpp simd.cpp skip_zero_warps.cpp sparse_features.cpp tiles.cpp transform_first.cpp
        fuse_edges.cpp fuse_nodes.cpp hoist.cpp recompute.cpp compact_pairs.cpp group_relations.cpp
        dedup.cpp fold_projections.cpp fuse_encoding.cpp memoize.cpp preload.cpp time_table.cpp
        bfs.cpp force.cpp hubs_first.cpp
        boundary_sampling.cpp halo_precision.cpp overlap.cpp partition_method.cpp ranks.cpp remote_cache.cpp stale_halos.cpp
    USES graph
)
add_layer(weights FOLDER weights UNTIMED SOURCES module_match.cpp state_dict.cpp weights_file.cpp USES formats ir)
add_layer(sampling FOLDER sampling
    SOURCES batch_stream.cpp feature_cache.cpp mapped_features.cpp sampler.cpp subgraph_samplers.cpp typed_sampler.cpp
    USES optimizations
    HIDES SharedOpenMP
)
add_layer(plan FOLDER plan
    SOURCES attention_pattern.cpp batch_problem.cpp folding.cpp fuse_edges.cpp fuse_rows.cpp fused_layers.cpp
        graph_batches.cpp hoist.cpp mixed_precision.cpp model_data.cpp objective.cpp operator_index.cpp plan.cpp
        problem.cpp regions.cpp scores.cpp
        batching.cpp exchange_halos.cpp links.cpp node_groups.cpp privacy.cpp relation_rows.cpp task_data.cpp typed_data.cpp
        typed_links.cpp weight_maps.cpp
    USES language sampling
    HIDES formats
)
add_layer(reference FOLDER reference
    SOURCES checked_rows.cpp checker.cpp evaluator.cpp gradients.cpp judge.cpp row_rules.cpp row_tape.cpp
        search_checker.cpp stream_checker.cpp stream_evaluator.cpp topology.cpp
        link_reference.cpp pair_topology.cpp typed_weights.cpp
    USES plan
    HIDES SharedOpenMP
)
# At -O2, GCC leaves loops over rows that might overlap unvectorized.
target_compile_options(reference PRIVATE $<$<CONFIG:Release>:-O3>)

add_layer(kernel_interface FOLDER kernels/interface SOURCES gpu.cpp USES graph ir HIDES ${CMAKE_DL_LIBS})
if(GNNSCOPE_HAS_CUDA)
    add_library(gnnscope-cuda MODULE kernels/cuda/module.cpp)
    target_link_libraries(gnnscope-cuda PRIVATE cuda_kernels cupti_profiler support)
    target_link_options(gnnscope-cuda PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
    set_target_properties(gnnscope-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
# Highway includes each of these files again for every instruction set, so they cannot share a batch.
set(vectorized aggregate.cpp attention.cpp blocks/instructions.cpp column_moves.cpp dense.cpp fused_layer.cpp
    max_backward.cpp maxk.cpp pointwise.cpp roofs.cpp row_moves.cpp temporal.cpp tiles.cpp training.cpp
)
add_layer(cpu_kernels FOLDER kernels/cpu
    SOURCES ${vectorized}
        blocks/loop.cpp cpu_kernels.cpp grouped_products.cpp instruction_set.cpp search.cpp subnormals.cpp tasks.cpp
    USES kernel_interface
    HIDES hwy::hwy SharedOpenMP
)
# simd=off must be truly scalar: Highway's one-lane target instead of its emulated vectors, and no vectorizing by GCC.
target_compile_definitions(cpu_kernels PRIVATE
    HWY_BROKEN_EMU128=1
    HWY_COMPILE_ALL_ATTAINABLE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_NEON|HWY_SCALAR))"
)
target_compile_options(cpu_kernels PRIVATE -fno-tree-vectorize -Wno-psabi)
list(TRANSFORM vectorized PREPEND kernels/cpu/)
set_source_files_properties(${vectorized} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_layer(memory FOLDER memory
    SOURCES arena.cpp buffer.cpp device.cpp gpu_device.cpp
    USES kernel_interface
)
add_layer(operators FOLDER operators
    SOURCES aggregate.cpp arithmetic.cpp attention.cpp concatenate.cpp dropout.cpp embedding.cpp epilogue.cpp grouped.cpp heads.cpp kernels.cpp log_softmax.cpp map.cpp maxk.cpp norms.cpp rules.cpp scalar.cpp slice.cpp softmax.cpp transform.cpp
    USES cpu_kernels memory
)

add_layer(fusion FOLDER fusion
    SOURCES differentiate.cpp loop_writer.cpp merge.cpp region_program.cpp schedule.cpp
    USES operators
)
add_layer(codegen FOLDER codegen UNTIMED
    SOURCES body.cpp context.cpp dgl_operators.cpp module_draft.cpp module_writer.cpp pyg_operators.cpp script.cpp
        typed_layers.cpp
    USES language operators
    HIDES resources
)
add_layer(temporal FOLDER temporal
    SOURCES block_chain.cpp shrinking.cpp stream_figures.cpp stream_plan.cpp
    USES operators plan
    HIDES SharedOpenMP
)
add_layer(traversal FOLDER traversal
    SOURCES calibration.cpp chooser.cpp decision_tree.cpp host_search.cpp level_times.cpp search.cpp search_figures.cpp
    USES cpu_kernels optimizations
    HIDES resources
)
add_layer(runtime FOLDER runtime
    SOURCES cost.cpp edge_matrix.cpp executor.cpp kernel_graphs.cpp kernel_runner.cpp parameters.cpp pass_weights.cpp
        region_pass.cpp region_site.cpp step_runner.cpp
        streams/folded_attention.cpp streams/kernel_stream_runner.cpp streams/stream_kernels.cpp
        streams/stream_runner.cpp grouped_pass.cpp label_loss.cpp link_loss.cpp relation_matrix.cpp summation.cpp tiled_sum.cpp variant_kernels.cpp walked_sum.cpp
    USES fusion temporal
)
add_layer(hosted FOLDER hosted SOURCES hosted_graph.cpp hosted_model.cpp USES runtime)
add_layer(baselines FOLDER baselines
    SOURCES allocator.cpp autograd.cpp torch_device.cpp torch_graphs.cpp torch_runner.cpp torch_steps.cpp
        torch_stream_runner.cpp
    USES runtime
    HIDES Libtorch
)
add_layer(workloads FOLDER workloads
    SOURCES arena_program.cpp full_graph/full_graph_program.cpp full_graph/recorded_pass.cpp minibatch/batch_runner.cpp
        minibatch/graph_batch_program.cpp minibatch/minibatch_program.cpp minibatch/problem_samplers.cpp plan_stages.cpp planned_program.cpp links/link_scorer.cpp links/ranking.cpp program.cpp search/search_program.cpp stream/stream_program.cpp
    USES baselines reference traversal HIDES SharedOpenMP
)
# network/mpi is a project of its own, which scripts/mpi builds.
add_layer(network FOLDER network SOURCES communicator.cpp USES profiling HIDES SharedOpenMP)
add_layer(distributed FOLDER distributed
    SOURCES halo_rows.cpp job.cpp
        launcher/check_plan.cpp launcher/cutting.cpp launcher/launch_command.cpp launcher/rank_figures.cpp
        launcher/rank_group.cpp launcher/ranks_program.cpp
        rank/batch_shares.cpp rank/data_parallel_program.cpp rank/dropout_keys.cpp rank/halo.cpp rank/heartbeat.cpp
        rank/overlapped_sum.cpp rank/part_program.cpp rank/part_runner.cpp rank/rank_main.cpp rank/rank_program.cpp
        rank/row_transfer.cpp rank/sharded_features.cpp rank/shared_link_loss.cpp rank/shared_readout.cpp
    USES bundles network workloads
    HIDES SharedOpenMP Threads::Threads ${CMAKE_DL_LIBS}
)
# At -O2, GCC leaves its loops unvectorized.
set_source_files_properties(distributed/halo_rows.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
add_layer(frameworks FOLDER frameworks UNTIMED
    SOURCES child_process.cpp framework_job.cpp framework_program.cpp python.cpp types_json.cpp user_module.cpp
    USES workloads codegen weights
    HIDES resources SharedOpenMP
)
