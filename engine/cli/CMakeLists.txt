find_package(indicators REQUIRED)
find_package(nlohmann_json REQUIRED)

tomodesk_layer(cli)
target_link_libraries(tomodesk_cli PUBLIC tomodesk_job PRIVATE tomodesk_align indicators::indicators nlohmann_json::nlohmann_json)

add_executable(tomodesk main.cpp)
target_link_libraries(tomodesk PRIVATE tomodesk_cli)
add_dependencies(programs tomodesk)
