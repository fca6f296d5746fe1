find_package(GTest REQUIRED)
include(GoogleTest)

# Tests check results, not their own speed, and compile twice as fast this way.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)

# Makes the program test-NAME from the sources in the current folder, linked to the other arguments.
function(tomodesk_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test-${name} ${sources})
  target_link_libraries(test-${name} PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(test-${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
