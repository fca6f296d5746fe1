if(NOT TOMODESK_PYTHON OR TOMODESK_SANITIZE)  # a sanitizer's runtime can't be loaded into Python
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  string(REPLACE "test_" "python." test ${name})
  add_test(NAME ${test} COMMAND Python::Interpreter -B -m unittest -v ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  # A whole suite may be skipped, for want of a GPU, PyTorch or ASTRA.
  set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "Ran 0 tests" ENVIRONMENT
    "TOMODESK_PROGRAM=$<TARGET_FILE:tomodesk>;PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/end_to_end")
endforeach()
