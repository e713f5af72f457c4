add_layer(storage SOURCES schema.cpp workspace.cpp USES profiling HIDES SQLiteCpp)
