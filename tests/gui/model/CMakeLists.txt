tomodesk_test(workbench tomodesk_model)
target_compile_definitions(test-workbench PRIVATE TOMODESK_SAMPLES="${PROJECT_SOURCE_DIR}/tests/gui/samples")
