"""CMakeLists.txt and what it includes."""
