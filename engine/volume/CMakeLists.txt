find_package(Eigen3 REQUIRED)

tomodesk_layer(volume)
target_link_libraries(tomodesk_volume PUBLIC tomodesk_io tomodesk_operator PRIVATE tomodesk_kernels_cpu Eigen3::Eigen)
target_compile_options(tomodesk_volume PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)

# For the PDF report. None of these has a CMake package.
foreach(header cairo/cairo.h pango-1.0/pango/pango.h glib-2.0/glib.h harfbuzz/hb.h glib-2.0/include/glibconfig.h)
  string(REGEX MATCH "^([^/]+(/include)?)/(.+)" ignored ${header})
  find_path(TOMODESK_${CMAKE_MATCH_3}_FOLDER ${CMAKE_MATCH_3} PATH_SUFFIXES ${CMAKE_MATCH_1} lib/${CMAKE_MATCH_1} REQUIRED)
  set_property(SOURCE export/pdf_canvas.cpp APPEND PROPERTY COMPILE_OPTIONS -isystem ${TOMODESK_${CMAKE_MATCH_3}_FOLDER})
endforeach()
foreach(library cairo pango-1.0 pangocairo-1.0 gobject-2.0 glib-2.0)
  find_library(TOMODESK_${library}_LIBRARY ${library} REQUIRED)
  target_link_libraries(tomodesk_volume PRIVATE ${TOMODESK_${library}_LIBRARY})
endforeach()
