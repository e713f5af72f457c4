add_layer(profiling
    SOURCES access_patterns.cpp cache_geometry.cpp cache_model.cpp cache_simulator.cpp counters.cpp machine.cpp
        metric.cpp picture.cpp records_json.cpp span_recorder.cpp statistics.cpp
    USES support nlohmann_json::nlohmann_json
    HIDES Hwloc
)
