add_layer(support
    SOURCES files.cpp json.cpp linux/caches.cpp linux/perf_events.cpp linux/this_process.cpp quantities.cpp subprocess.cpp
        text.cpp
    USES nlohmann_json::nlohmann_json
)
