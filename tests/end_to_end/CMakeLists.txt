find_package(nlohmann_json REQUIRED)

tomodesk_test(command tomodesk_job tomodesk_reference nlohmann_json::nlohmann_json)
target_include_directories(test-command PRIVATE ../unit/job)
target_compile_definitions(test-command PRIVATE TOMODESK_PROGRAM="$<TARGET_FILE:tomodesk>")
add_dependencies(test-command tomodesk)
