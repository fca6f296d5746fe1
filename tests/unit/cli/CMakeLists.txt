tomodesk_test(cli tomodesk_cli)
target_include_directories(test-cli PRIVATE ../job)
