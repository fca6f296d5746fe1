# Completes a wheel, once the module is installed.
find_program(TOMODESK_PATCHELF patchelf REQUIRED)
install(CODE "
  set(module \"$<TARGET_FILE:python-module>\")
  set(package \"\${CMAKE_INSTALL_PREFIX}/tomodesk\")
  set(plugin_folder \"${TOMODESK_HDF5_PLUGINS}\")
  set(patchelf \"${TOMODESK_PATCHELF}\")
  set(work \"${CMAKE_CURRENT_BINARY_DIR}\")
  set(nm \"${CMAKE_NM}\")
  set(strip \"${CMAKE_STRIP}\")
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake\")" COMPONENT python)
