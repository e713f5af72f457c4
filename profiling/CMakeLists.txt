add_layer(profiling
    SOURCES access_patterns.cpp cache_geometry.cpp cache_model.cpp cache_simulator.cpp control_group.cpp counters.cpp
        gpu_monitor.cpp gpu_summary.cpp machine.cpp metric.cpp picture.cpp process.cpp records_json.cpp roofline.cpp
        span_recorder.cpp statistics.cpp
    USES support
    HIDES Hwloc Threads::Threads ${CMAKE_DL_LIBS}
)
