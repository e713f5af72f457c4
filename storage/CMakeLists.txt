add_layer(storage UNTIMED
    SOURCES schema.cpp trace_events.cpp trace_export.cpp trace_grouping.cpp trace_import.cpp trace_phases.cpp workspace.cpp
    USES profiling
    HIDES SQLiteCpp
)
