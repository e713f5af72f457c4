# Resources are compiled in, so that the programs run from anywhere and the command line needs no Qt for them.
file(GLOB embedded_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    *.css *.json *.qss *.svg experiments/*.toml frameworks/*.py lessons/*.toml models/*.gnn
)

set(entries "")
foreach(file IN LISTS embedded_files)
    file(READ ${file} text)
    string(APPEND entries "{\"${file}\", R\"embedded(${text})embedded\"},\n")
endforeach()
# A new file changes its folder. A glob that is checked at each build would make ./run think that there is always work.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded_files} . experiments frameworks lessons models)
file(CONFIGURE OUTPUT embedded_files.inc CONTENT "@entries@" @ONLY)

add_layer(resources SOURCES resources.cpp)
target_include_directories(resources PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
