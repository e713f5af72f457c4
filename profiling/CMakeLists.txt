add_layer(profiling
    SOURCES cache_model.cpp cache_simulator.cpp machine.cpp metric.cpp records_json.cpp span_recorder.cpp statistics.cpp
    USES support nlohmann_json::nlohmann_json
    HIDES Hwloc
)
