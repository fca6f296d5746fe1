find_package(HighFive REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKIOMeta ITKIONRRD ITKIONIFTI ITKIOGDCM)

# The libraries write the fixtures, and ITK's image classes give a second opinion on what we read and write.
tomodesk_test(io tomodesk_io HighFive::HighFive PNG::PNG TIFF::TIFF ZLIB::ZLIB ITKIOMeta ITKIONRRD ITKIONIFTI
  ITKIOGDCM)
target_include_directories(test-io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
