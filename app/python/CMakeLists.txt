# The Python package: its sources, and the engine as one library that needs no libtorch. `gnnscope` looks for it in
# ../lib/gnnscope/python, and packaging/wheel packs the same folder.
set(package_folder ${PROJECT_BINARY_DIR}/lib/gnnscope/python/gnnscope)

add_layer(python_bridge FOLDER bridge SOURCES bridge.cpp USES hosted)

# The layers are linked as bare archives, and whatever the bridge never calls is dropped. That leaves out the libraries of
# file formats and of profiling. OpenMP stays unresolved too, so that the runtime which PyTorch has loaded serves both.
set(archives "")
foreach(layer IN ITEMS hosted runtime fusion temporal operators memory cpu_kernels kernel_interface plan sampling
        optimizations language ir graph profiling resources support)
    list(APPEND archives $<TARGET_FILE:${layer}>)
endforeach()
foreach(layer IN ITEMS runtime temporal plan sampling graph profiling support)
    target_compile_options(${layer} PRIVATE -ffunction-sections -fdata-sections)
endforeach()
add_library(gnnscope-python MODULE $<TARGET_OBJECTS:python_bridge>)
add_dependencies(gnnscope-python python_bridge)
target_link_libraries(gnnscope-python PRIVATE ${archives} hwy::hwy Metis)
target_link_options(gnnscope-python PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--gc-sections
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/bridge/exports.map
)
set_target_properties(gnnscope-python PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${package_folder} LINK_DEPENDS "${archives}" LINKER_LANGUAGE CXX
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;$ORIGIN/../../.." INSTALL_RPATH_USE_LINK_PATH ON
)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gnnscope gnnscope/*.py gnnscope/py.typed)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS gnnscope gnnscope/tracing gnnscope/typed)
file(MAKE_DIRECTORY ${package_folder}/tracing ${package_folder}/typed)
file(GLOB_RECURSE earlier_links ${package_folder}/*.py)
file(REMOVE ${package_folder}/py.typed ${earlier_links})
foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gnnscope/${source} ${package_folder}/${source} SYMBOLIC)
endforeach()
