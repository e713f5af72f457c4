# A project of its own, so that a cluster can build it against its MPI for a gnnscope that is built or installed already.
cmake_minimum_required(VERSION 3.20)
project(gnnscope-mpi LANGUAGES CXX)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

add_library(gnnscope-mpi MODULE mpi_network.cpp)
target_compile_features(gnnscope-mpi PRIVATE cxx_std_20)
target_compile_options(gnnscope-mpi PRIVATE -O2 -Wall -Wextra -Wpedantic -Wshadow -Werror)
target_link_libraries(gnnscope-mpi PRIVATE MPI::MPI_CXX)
set_target_properties(gnnscope-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# Only the launcher of the same MPI can start its ranks, so gnnscope looks for that beside the module.
file(WRITE ${PROJECT_BINARY_DIR}/gnnscope-mpiexec.txt "${MPIEXEC_EXECUTABLE}\n")
install(TARGETS gnnscope-mpi DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/gnnscope-mpiexec.txt DESTINATION bin)
