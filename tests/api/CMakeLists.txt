tomodesk_test(api tomodesk::tomodesk)

if(NOT TOMODESK_SANITIZE)  # the example is built without the sanitizer's runtime
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME api.Installed COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_installed.py)
  set_tests_properties(api.Installed PROPERTIES
    ENVIRONMENT "TOMODESK_BUILD_DIR=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endif()

# Only so that the linter knows how to compile it.
add_executable(example ${PROJECT_SOURCE_DIR}/examples/cpp/main.cpp)
target_link_libraries(example PRIVATE tomodesk::tomodesk)
set_target_properties(example PROPERTIES EXCLUDE_FROM_ALL ON)
