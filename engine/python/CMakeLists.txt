find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(python-module STABLE_ABI NB_SUPPRESS_WARNINGS module.cpp)
target_link_libraries(python-module PRIVATE tomodesk_api)
# Other modules in the process have a CUDA runtime of their own, which must not be mixed with ours.
target_link_options(python-module PRIVATE LINKER:--exclude-libs,ALL)

# With build/python on PYTHONPATH, the package works with no installation.
set(package ${PROJECT_BINARY_DIR}/python/tomodesk)
set_target_properties(python-module PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS tomodesk/*.py tomodesk/*.pyi tomodesk/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  set(destination tomodesk)
else()
  set(destination lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/tomodesk)
endif()
install(TARGETS python-module LIBRARY DESTINATION ${destination} COMPONENT python)
install(FILES ${sources} DESTINATION ${destination} COMPONENT python)
