# Run while a wheel is made: copies the libraries that `module` needs, and some of HDF5's plug-ins, into `package`.
# auditwheel can't do it, since it leaves out libstdc++, and many systems have an older one than the compiler's.

if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

set(glibc "^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\\.so")
set(plugins blosc blosc2 bshuf bzip2 lz4 zstd)
list(TRANSFORM plugins PREPEND ${plugin_folder}/libh5)
list(TRANSFORM plugins APPEND .so)
file(GET_RUNTIME_DEPENDENCIES MODULES ${module} ${plugins} PRE_EXCLUDE_REGEXES ${glibc}
  RESOLVED_DEPENDENCIES_VAR libraries)

# With names of their own, so that the loader never takes another package's copy for ours, or ours for theirs.
# The C++ runtime's symbols are renamed too: the loader merges some of them across all copies in the process, NumPy's
# included, and streams then crash.
set(renames "")
set(symbols ${work}/renamed-symbols.txt)
file(WRITE ${symbols} "")
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  list(APPEND renames --replace-needed ${name} tomodesk-${name})
  if(name MATCHES "^lib(stdc\\+\\+|gcc_s)\\.")
    execute_process(COMMAND ${nm} --dynamic --defined-only ${library} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " [B-Za-z] [^@\n]+" exported "${table}")
    list(TRANSFORM exported REPLACE "^ . (.+)" "\\1 tomodesk\\1\n")
    list(REMOVE_DUPLICATES exported)
    file(APPEND ${symbols} ${exported})
  endif()
endforeach()

function(patch)
  execute_process(COMMAND ${patchelf} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(relink file rpath)
  patch(${renames} ${file})
  patch(--rename-dynamic-symbols ${symbols} ${file})
  patch(--force-rpath --set-rpath ${rpath} ${file})
endfunction()

file(MAKE_DIRECTORY ${package}/libraries ${package}/hdf5-plugins)
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  set(copy ${package}/libraries/tomodesk-${name})
  file(COPY_FILE ${library} ${copy})
  execute_process(COMMAND ${strip} --strip-debug ${copy} COMMAND_ERROR_IS_FATAL ANY)
  patch(--set-soname tomodesk-${name} ${copy})
  relink(${copy} "$ORIGIN")
endforeach()
foreach(plugin ${plugins})
  cmake_path(GET plugin FILENAME name)
  file(COPY_FILE ${plugin} ${package}/hdf5-plugins/${name})
  relink(${package}/hdf5-plugins/${name} "$ORIGIN/../libraries")
endforeach()
# The other two are where pip and conda put cuFFT.
cmake_path(GET module FILENAME name)
relink(${package}/${name} "$ORIGIN/libraries:$ORIGIN/../nvidia/cu13/lib:$ORIGIN/../../..")

# The texts come from the installer's cache. An installation for one's own use shouldn't fail for want of them.
set(licences ${CMAKE_CURRENT_LIST_DIR}/../licences.py)
execute_process(COMMAND $ENV{CONDA_PREFIX}/bin/python -EB ${licences} ${package} ${libraries} ${plugins}
  RESULT_VARIABLE failed)
if(failed)
  message(WARNING "This wheel lacks the licences of its libraries, so don't pass it on.")
endif()
