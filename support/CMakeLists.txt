add_layer(support SOURCES files.cpp quantities.cpp subprocess.cpp text.cpp)
