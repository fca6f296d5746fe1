find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)

tomodesk_layer(run)
target_link_libraries(tomodesk_run PUBLIC tomodesk_estimate PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
set_property(SOURCE checkpoints/checkpoint_folder.cpp PROPERTY COMPILE_OPTIONS -O0 -U_FORTIFY_SOURCE)
