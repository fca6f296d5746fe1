find_package(CLI11 REQUIRED)

add_executable(tomodesk-bench large_workloads.cpp main.cpp mending_workloads.cpp scene.cpp series_workloads.cpp
  spot_checks.cpp workloads.cpp)
target_link_libraries(tomodesk-bench PRIVATE tomodesk_run tomodesk_reference CLI11::CLI11)
set_property(SOURCE scene.cpp PROPERTY COMPILE_OPTIONS -O3 -fno-math-errno -fno-trapping-math)

target_sources(tomodesk-bench PRIVATE shaping_workloads.cpp)

# Small, so it measures nothing; it shows that every workload runs and passes its own check.
add_test(NAME bench.ChecksItsOwnResults COMMAND tomodesk-bench --device cpu --size 32 --repeats 1)
add_test(NAME bench.ChecksItsLargeResults COMMAND tomodesk-bench --device cpu --size 64 --large)
