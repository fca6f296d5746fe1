find_package(nlohmann_json REQUIRED)

tomodesk_test(command tomodesk_job tomodesk_reference nlohmann_json::nlohmann_json)
target_include_directories(test-command PRIVATE ../unit/job)
target_compile_definitions(test-command PRIVATE TOMODESK_PROGRAM="$<TARGET_FILE:tomodesk>")
add_dependencies(test-command tomodesk)

# In Python, whose libraries are independent readers and writers of the formats.
find_package(Python REQUIRED COMPONENTS Interpreter)
foreach(suite helix.Helix joining.Joined times.Times
    corrections.Corrections health.Health estimates.Geometry estimates.BadData estimates.SoundScans
    readers.Readers images.Images
    measure.Measure measure.Steps
    hdf5.Hdf5 export.Export convert.Shaping convert.Formats convert.Surfaces documents.Documents
    large.Limits large.Checkpoints
    large.Ranks inputs.Spared inputs.Changed inputs.Tables inputs.Found
    doctor.Doctor batch.Batch shells.Shells manual.Manual fourier.Fourier fourier.InPieces
    motion.Motion calibration.Calibration metal.Metal
    layers.Layers mbir.Quality mbir.Slabs mbir.Tv)
  add_test(NAME command.${suite} COMMAND Python::Interpreter -B -m unittest -v test_${suite}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(command.${suite} PROPERTIES
    ENVIRONMENT "TOMODESK_PROGRAM=$<TARGET_FILE:tomodesk>;TOMODESK_MPI=$<IF:$<BOOL:${TOMODESK_MPI}>,ON,OFF>")
endforeach()
set_tests_properties(command.doctor.Doctor PROPERTIES RESOURCE_LOCK display)
