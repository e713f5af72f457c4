# The ordinary build compiles the targets, so that they keep up with the code. Only tests/fuzz/run links them.
add_library(fuzz_targets OBJECT targets.cpp)
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC codegen storage weights LibArchive::LibArchive)

if(GNNSCOPE_FUZZ)
    add_executable(fuzz)
    target_link_libraries(fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()
