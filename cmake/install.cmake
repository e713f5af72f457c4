# Resources are compiled in, and each program finds the other and the modules beside itself. So the tree can move.
include(GNUInstallDirs)

function(install_program target component)
    # Otherwise CMake pads the build's search path with empty entries, which stand for the working folder.
    set_target_properties(${target} PROPERTIES
        INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON
    )
    install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT ${component})
endfunction()

install_program(gnnscope cli)
foreach(module IN ITEMS cuda matlab parquet)
    if(TARGET gnnscope-${module})
        install_program(gnnscope-${module} cli)
    endif()
endforeach()
# The module for MPI if scripts/mpi has built it, and its source, to build it against a cluster's own MPI.
install(FILES ${PROJECT_BINARY_DIR}/bin/libgnnscope-mpi.so ${PROJECT_BINARY_DIR}/bin/gnnscope-mpiexec.txt
    DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT cli OPTIONAL
)
install(FILES engine/network/network.h DESTINATION ${CMAKE_INSTALL_DATADIR}/gnnscope/network COMPONENT cli)
install(DIRECTORY engine/network/mpi DESTINATION ${CMAKE_INSTALL_DATADIR}/gnnscope/network COMPONENT cli)
# The program needs the Python package to translate modules, and a script needs nothing else.
set(package_destination lib/gnnscope/python/gnnscope)
foreach(component IN ITEMS cli python)
    install(TARGETS gnnscope-python DESTINATION ${package_destination} COMPONENT ${component})
    install(DIRECTORY app/python/gnnscope/ DESTINATION ${package_destination} COMPONENT ${component}
        PATTERN __pycache__ EXCLUDE
    )
endforeach()
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT cli)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT cli)
# Copies to start one's own from.
install(DIRECTORY resources/experiments resources/lessons resources/models
    DESTINATION ${CMAKE_INSTALL_DATADIR}/gnnscope COMPONENT cli
)

if(GNNSCOPE_UI)
    install_program(gnnscope-ui window)
    install(FILES packaging/gnnscope.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications COMPONENT window)
    install(FILES packaging/gnnscope.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages COMPONENT window)
    install(FILES packaging/GPL-3.0.txt DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT window)
    install(FILES resources/gnnscope.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps COMPONENT window)
endif()
