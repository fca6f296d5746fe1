if(NOT TOMODESK_GUI)
  return()
endif()
find_package(Qt6 REQUIRED COMPONENTS Test Widgets)

# No widgets and no display, so that it also runs under the sanitizers.
add_subdirectory(model)

# Works the real window with the mouse and the keys.
add_library(tomodesk_driver STATIC driver.cpp)
target_include_directories(tomodesk_driver PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tomodesk_driver PUBLIC tomodesk_panels Qt6::Test)
target_compile_options(tomodesk_driver PUBLIC ${TOMODESK_WIDGET_OPTIONS})
target_precompile_headers(tomodesk_driver REUSE_FROM tomodesk_panels)

function(tomodesk_driven_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE tomodesk_driver)
  target_compile_options(${name} PRIVATE -fPIC)
  target_precompile_headers(${name} REUSE_FROM tomodesk_panels)
endfunction()

tomodesk_driven_program(tomodesk-gui-bench tools/bench.cpp)
tomodesk_driven_program(tomodesk-gui-tour tools/tour.cpp)
tomodesk_driven_program(tomodesk-gui-walk tools/walk.cpp)
tomodesk_driven_program(test-window window/main.cpp window/walkthrough.cpp window/views.cpp window/mouse.cpp
                        window/habits.cpp window/day.cpp window/after_volume.cpp window/hard_scans.cpp window/suites.hpp)
set_target_properties(test-window PROPERTIES AUTOMOC ON)
add_dependencies(test-window programs)

foreach(suite Walkthrough Views Mouse Habits Day AfterVolume HardScans)
  add_test(NAME window.${suite} COMMAND ${PROJECT_SOURCE_DIR}/packaging/on_virtual_display.sh
                                        $<TARGET_FILE:test-window> ${suite})
  # Two that start together may pick the same display.
  set_tests_properties(window.${suite} PROPERTIES RESOURCE_LOCK display TIMEOUT 900)
endforeach()
