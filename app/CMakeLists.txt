add_compile_definitions(GNNSCOPE_VERSION="${PROJECT_VERSION}")

# Both programs link these two, which know neither Qt nor libtorch.
add_layer(protocol FOLDER protocol SOURCES messages.cpp request.cpp USES profiling)
add_layer(views FOLDER views
    SOURCES band_views.cpp batch_views.cpp cache_views.cpp chart.cpp distribution_views.cpp gpu_views.cpp
        graph_views.cpp labels.cpp model_views.cpp resource_views.cpp tile_views.cpp time_views.cpp views.cpp
    USES profiling
)

# gnnscope: libtorch and no Qt.
add_layer(compare FOLDER compare
    SOURCES cache_pass.cpp compare.cpp contestant.cpp distribution.cpp gpu_pass.cpp payoff.cpp results.cpp rounds.cpp
        span_summary.cpp training.cpp workbench.cpp
    USES frameworks protocol
)
target_compile_definitions(compare PRIVATE GNNSCOPE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
add_layer(cli FOLDER cli
    SOURCES commands.cpp exchange_commands.cpp json_output.cpp list_command.cpp terminal.cpp ui_program.cpp
        worker_command.cpp
    USES compare storage views
    HIDES Threads::Threads
)
add_executable(gnnscope cli/main.cpp)
target_link_libraries(gnnscope PRIVATE cli CLI11::CLI11)
if(GNNSCOPE_HAS_CUDA)
    add_dependencies(gnnscope gnnscope-cuda)
endif()
add_custom_target(programs DEPENDS gnnscope)

# gnnscope-ui: Qt and no libtorch.
if(GNNSCOPE_UI)
    add_layer(charts FOLDER charts
        SOURCES paint.cpp paint_diagram.cpp paint_pictures.cpp paint_tiles.cpp paint_timeline.cpp qt_charts.cpp
        USES views Qt6::Widgets
        HIDES Qt6::Charts
    )
    add_layer(report FOLDER report SOURCES html_report.cpp method.cpp USES charts HIDES resources Qt6::Svg)
    add_layer(ui FOLDER ui
        SOURCES chart_canvas.cpp chart_card.cpp detail_panel.cpp dialogs.cpp explorer.cpp highlighter.cpp
            import_dialog.cpp main_window.cpp model_editor.cpp sample_table.cpp
            table_view.cpp variant_panel.cpp variant_strip.cpp what_if_bars.cpp worker_client.cpp workload_bar.cpp
        USES codegen optimizations protocol report storage
        HIDES resources
    )
    set_target_properties(ui PROPERTIES AUTOMOC ON)
    add_executable(gnnscope-ui ui/main.cpp)
    target_link_libraries(gnnscope-ui PRIVATE ui)
    add_dependencies(programs gnnscope-ui)
endif()
