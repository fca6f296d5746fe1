# Needs no files, so that the one program can be carried to a machine with a GPU.
tomodesk_test(equivalence tomodesk_reference tomodesk_methods tomodesk_corrections)
target_include_directories(test-equivalence PRIVATE ${PROJECT_SOURCE_DIR})
