add_layer(storage SOURCES schema.cpp trace_events.cpp trace_export.cpp trace_import.cpp workspace.cpp USES profiling HIDES SQLiteCpp)
