tomodesk_test(job tomodesk_run tomodesk_arguments tomodesk_reference)
target_compile_definitions(test-job PRIVATE TOMODESK_SOURCE="${PROJECT_SOURCE_DIR}")
