# Resources are compiled in, so that the programs run from anywhere and the command line needs no Qt for them.
set(embedded_files
    frameworks/dgl_model.py
    frameworks/driver.py
    frameworks/pyg_model.py
    frameworks/training.py
    models/appnp.gnn
    models/gat.gnn
    models/gatv2.gnn
    models/gcn.gnn
    models/gin.gnn
    models/sage.gnn
    models/sgc.gnn
    models/tag.gnn
    report.css
    window.qss
)

set(entries "")
foreach(file IN LISTS embedded_files)
    file(READ ${file} text)
    string(APPEND entries "{\"${file}\", R\"embedded(${text})embedded\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded_files})
file(CONFIGURE OUTPUT embedded_files.inc CONTENT "@entries@" @ONLY)

add_layer(resources SOURCES resources.cpp)
target_include_directories(resources PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
