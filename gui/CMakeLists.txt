find_package(Qt6 REQUIRED COMPONENTS Core Gui Widgets Svg)

# The loops over pixels are in model/; the rest waits for the user, and compiles much faster this way.
set(TOMODESK_WIDGET_OPTIONS -O0 CACHE INTERNAL "")

# Running moc and compiling need not wait for the engine to be built.
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)

add_subdirectory(worker)
add_subdirectory(model)
add_subdirectory(views)
add_subdirectory(panels)

# The manual, where the program finds it before it is installed.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/manual)
foreach(part README.md docs)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${part} ${CMAKE_CURRENT_BINARY_DIR}/manual/${part} SYMBOLIC)
endforeach()

add_executable(tomodesk-gui main.cpp)
target_link_libraries(tomodesk-gui PRIVATE tomodesk_panels)
target_compile_options(tomodesk-gui PRIVATE ${TOMODESK_WIDGET_OPTIONS})
add_dependencies(programs tomodesk-gui)

set_target_properties(tomodesk-gui PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS tomodesk-gui DESTINATION bin COMPONENT programs)
install(FILES ${PROJECT_SOURCE_DIR}/packaging/tomodesk.desktop DESTINATION share/applications COMPONENT programs)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/tomodesk.svg DESTINATION share/icons/hicolor/scalable/apps
  COMPONENT programs)
