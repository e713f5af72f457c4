add_compile_definitions(GNNSCOPE_VERSION="${PROJECT_VERSION}")

# Both programs link these, which know neither Qt nor libtorch.
add_layer(protocol FOLDER protocol UNTIMED SOURCES messages.cpp request.cpp USES profiling HIDES language optimizations)
add_layer(findings FOLDER findings UNTIMED
    SOURCES estimates.cpp findings.cpp gain.cpp script_lines.cpp subject.cpp traced_calls.cpp work_times.cpp
        rules/bandwidth_bound.cpp rules/cold_feature_cache.cpp rules/compute_bound.cpp rules/compiler_passes.cpp rules/edge_temporaries.cpp
        rules/gpu_idle.cpp rules/latency_bound.cpp rules/noisy_machine.cpp rules/overhead.cpp rules/page_faults.cpp
        rules/pyg_switches.cpp rules/ranks.cpp
        rules/sampling_bound.cpp rules/sparse_tiles.cpp rules/temporal_redundancy.cpp rules/thread_imbalance.cpp
        rules/tiny_relations.cpp rules/traced_operators.cpp rules/traced_steps.cpp
        rules/transfer_bound.cpp rules/unpaid_preparation.cpp rules/wrong_direction.cpp
    USES optimizations
)
add_layer(views FOLDER views UNTIMED
    SOURCES answers.cpp band_views.cpp batch_views.cpp cache_views.cpp cells.cpp chart.cpp descriptions.cpp
        distribution_views.cpp fused_sets.cpp gpu_views.cpp graph_views.cpp hot_spot_views.cpp hot_spots.cpp labels.cpp
        machine_views.cpp model_views.cpp operator_groups.cpp pinning.cpp plan_views.cpp rank_views.cpp repeat_command.cpp
        resource_views.cpp roofline_views.cpp schema_views.cpp search_views.cpp stream_views.cpp
        study_views.cpp sweep_views.cpp tile_views.cpp time_views.cpp timeline_view.cpp trace_views.cpp
        trade_off_views.cpp trade_offs.cpp typed_views.cpp views.cpp
    USES findings
)
add_layer(scripts FOLDER scripts UNTIMED
    SOURCES experiment.cpp lesson.cpp toml_file.cpp
    USES protocol storage
    HIDES language resources tomlplusplus::tomlplusplus views
)
add_layer(report FOLDER report UNTIMED
    SOURCES choice.cpp compose.cpp conclusions.cpp csv.cpp figure_style.cpp lab_report.cpp latex.cpp markdown.cpp
        method.cpp privacy.cpp text_formats.cpp
    USES storage views
)

# gnnscope: libtorch and no Qt.
add_layer(compare FOLDER compare UNTIMED
    SOURCES ablation.cpp cache_pass.cpp calibrate.cpp checkpoint.cpp compare.cpp contestant.cpp distribution.cpp gpu_pass.cpp
        loaded_model.cpp outline.cpp payoff.cpp planned_work.cpp preparation.cpp remarks.cpp results.cpp roofs.cpp rounds.cpp span_summary.cpp
        study.cpp trade_offs.cpp train_all.cpp training.cpp tuner.cpp work_counter.cpp workbench.cpp
    USES distributed frameworks protocol
)
target_compile_definitions(compare PRIVATE GNNSCOPE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
add_layer(remote FOLDER remote UNTIMED
    SOURCES host.cpp parcel.cpp worker_link.cpp
    USES protocol
    HIDES formats LibArchive::LibArchive language
)
add_layer(cli FOLDER cli UNTIMED
    SOURCES command_line.cpp commands.cpp convert_command.cpp doctor_command.cpp exchange_commands.cpp flags.cpp
        interruption.cpp json_output.cpp lesson_command.cpp list_command.cpp machine_commands.cpp partition_command.cpp
        slurm.cpp sweep_command.cpp terminal.cpp ui_program.cpp worker_command.cpp
    USES CLI11::CLI11 compare remote report scripts
    HIDES Threads::Threads
)
add_subdirectory(python)
add_executable(gnnscope cli/main.cpp)
target_link_libraries(gnnscope PRIVATE cli)
add_dependencies(gnnscope format_modules gnnscope-python)
if(GNNSCOPE_HAS_CUDA)
    add_dependencies(gnnscope gnnscope-cuda)
endif()
add_custom_target(programs DEPENDS gnnscope)

# gnnscope-ui: Qt and no libtorch.
if(GNNSCOPE_UI)
    add_layer(charts FOLDER charts UNTIMED
        SOURCES coinciding.cpp look.cpp marking.cpp paint.cpp paint_diagram.cpp paint_pictures.cpp paint_sketch.cpp
            paint_tiles.cpp paint_timeline.cpp qt_charts.cpp
        USES views Qt6::Widgets
        HIDES Qt6::Charts
    )
    add_layer(printing FOLDER printing UNTIMED
        SOURCES html.cpp pages.cpp report_file.cpp
        USES charts report
        HIDES resources Qt6::Svg
    )
    add_layer(ui FOLDER ui UNTIMED
        SOURCES chart_canvas.cpp chart_card.cpp code_editor.cpp command_search.cpp detail_panel.cpp dialogs.cpp
            explorer.cpp explorer_variants.cpp explorer_workspace.cpp figure_dialog.cpp file_dialogs.cpp
            finding_list.cpp fitting.cpp highlighter.cpp history_dialog.cpp hot_spot_panel.cpp hot_spot_tree.cpp
            import_dialog.cpp lasting_settings.cpp lesson_panel.cpp main_window.cpp menus.cpp model_editor.cpp
            page_preview.cpp preferences.cpp report_dialog.cpp sample_table.cpp script_dialog.cpp search_bar.cpp
            status_widgets.cpp sweep_page.cpp switch_list.cpp table_view.cpp variant_panel.cpp variant_strip.cpp
            trade_off_bar.cpp view_page.cpp view_tabs.cpp what_if_bars.cpp worker_client.cpp workload_bar.cpp
        USES codegen printing scripts
        HIDES resources
    )
    set_target_properties(ui PROPERTIES AUTOMOC ON)
    # In a batch with our own files, the generated code would be held to our lint rules.
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/ui_autogen/mocs_compilation.cpp
        PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    )
    add_executable(gnnscope-ui ui/main.cpp)
    target_link_libraries(gnnscope-ui PRIVATE ui)
    add_dependencies(programs gnnscope-ui)
endif()
