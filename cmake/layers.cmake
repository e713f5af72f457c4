# add_layer(NAME [FOLDER dir] [UNTIMED] SOURCES file... [USES target...] [HIDES target...])
#
# A layer is one folder built as one static library. Its headers are included by their path from the project's root,
# but that root is on nobody's include path: each layer exports a folder with a single link to itself. So a file can
# include only the layers that its own layer USES (which its users see too) or HIDES (which they do not).
#
# Most of a file's compile time goes to the headers and templates that its neighbours use too, so a layer is compiled
# in batches of up to 45 files. Names that are private to a file must therefore differ within a layer.
#
# An UNTIMED layer has no part in a timed pass, nor in reading a graph. It gets -O1, which compiles a third sooner.
# At that level GCC takes the members of an empty std::optional for uninitialized. Its fills still become memset, since
# the linker may give its copy of a vector's members to a timed layer.
function(add_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "UNTIMED" "FOLDER" "SOURCES;USES;HIDES")
    get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}/${layer_FOLDER}" ABSOLUTE)
    file(RELATIVE_PATH include_path "${PROJECT_SOURCE_DIR}" "${folder}")
    set(include_root "${PROJECT_BINARY_DIR}/layers/${name}")
    cmake_path(GET include_path PARENT_PATH parent)
    file(MAKE_DIRECTORY "${include_root}/${parent}")
    file(CREATE_LINK "${folder}" "${include_root}/${include_path}" SYMBOLIC)

    list(TRANSFORM layer_SOURCES PREPEND "${folder}/")
    add_library(${name} STATIC ${layer_SOURCES})
    target_include_directories(${name} PUBLIC "${include_root}")
    set_target_properties(${name} PROPERTIES UNITY_BUILD ${GNNSCOPE_UNITY} UNITY_BUILD_BATCH_SIZE 45)
    if(layer_UNTIMED)
        target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>
            "$<$<CXX_COMPILER_ID:GNU>:-ftree-loop-distribute-patterns;-Wno-maybe-uninitialized>"
        )
    endif()
    # GCC takes the files of a batch for headers, where a member of a private type would be a fault.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    target_link_libraries(${name} PUBLIC ${layer_USES} PRIVATE ${layer_HIDES})
endfunction()
