find_package(CLI11 REQUIRED)

add_executable(tomodesk-bench main.cpp spot_checks.cpp workloads.cpp)
target_link_libraries(tomodesk-bench PRIVATE tomodesk_job tomodesk_reference CLI11::CLI11)

# Small, so it measures nothing; it shows that every workload runs and passes its own check.
add_test(NAME bench.ChecksItsOwnResults COMMAND tomodesk-bench --device cpu --size 32 --repeats 1)
