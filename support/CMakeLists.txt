add_layer(support SOURCES files.cpp quantities.cpp text.cpp)
