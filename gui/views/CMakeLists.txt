set(vtk_modules GUISupportQt RenderingOpenGL2 RenderingVolumeOpenGL2 RenderingAnnotation RenderingFreeType
    InteractionStyle InteractionWidgets FiltersSources IOOggTheora)
find_package(VTK REQUIRED COMPONENTS ${vtk_modules})
list(TRANSFORM vtk_modules PREPEND VTK::)

tomodesk_layer(views)
target_compile_options(tomodesk_views PRIVATE ${TOMODESK_WIDGET_OPTIONS})
target_link_libraries(tomodesk_views PUBLIC tomodesk_model Qt6::Widgets Qt6::Svg PRIVATE ${vtk_modules})
vtk_module_autoinit(TARGETS tomodesk_views MODULES ${vtk_modules})
target_precompile_headers(tomodesk_views PRIVATE <QtWidgets> <filesystem> <map> <fmt/format.h>)
qt_add_resources(tomodesk_views icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources/icons FILES
                 ${PROJECT_SOURCE_DIR}/resources/icons/symbols.svg ${PROJECT_SOURCE_DIR}/resources/icons/tomodesk.svg)
# It loops over voxels.
set_source_files_properties(cut_faces.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
