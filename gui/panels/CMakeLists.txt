tomodesk_layer(panels)
target_compile_options(tomodesk_panels PRIVATE ${TOMODESK_WIDGET_OPTIONS})
target_link_libraries(tomodesk_panels PUBLIC tomodesk_views)
target_precompile_headers(tomodesk_panels PRIVATE <QtWidgets> <filesystem> <map> <fmt/format.h>)
