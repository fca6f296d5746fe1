# No widgets and no VTK: Qt Gui is here for its undo stack, colours and transforms.
tomodesk_layer(model)
set_target_properties(tomodesk_model PROPERTIES AUTOMOC ON)
target_compile_options(tomodesk_model PRIVATE -O1)
target_link_libraries(tomodesk_model PUBLIC tomodesk_worker tomodesk_run tomodesk_arguments Qt6::Gui)
target_precompile_headers(tomodesk_model PRIVATE <QColor> <QObject> <QThreadPool> <QTransform> <filesystem> <map>
                          <fmt/format.h>)
