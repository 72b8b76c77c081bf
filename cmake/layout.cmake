# bakeoff finds its parts relative to its executable, so the build tree, an installation and a wheel all hold the
# same folder, its home: bin/, backends/, include/ and the Python package.
set(BAKEOFF_HOME "${PROJECT_BINARY_DIR}/lib/bakeoff")

# Installs what is built into `folder`, if that is part of the home.
function(bakeoff_install kind item folder)
  cmake_path(IS_PREFIX BAKEOFF_HOME "${folder}" is_in_home)
  if(is_in_home)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
    install(${kind} "${item}" DESTINATION "$<$<NOT:$<BOOL:${SKBUILD}>>:lib/>${folder}")
  endif()
endfunction()

# Links a source file into the build tree, so that an edit needs no rebuild.
function(bakeoff_place file folder)
  cmake_path(GET file FILENAME name)
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK "${file}" "${folder}/${name}" SYMBOLIC)
  bakeoff_install(FILES "${file}" "${folder}")
endfunction()

function(bakeoff_place_folder from to)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${from}" "${from}/*")
  list(FILTER files EXCLUDE REGEX "__pycache__|CMakeLists.txt")
  foreach(file IN LISTS files)
    cmake_path(APPEND to "${file}" OUTPUT_VARIABLE place)
    cmake_path(GET place PARENT_PATH folder)
    bakeoff_place("${from}/${file}" "${folder}")
  endforeach()
endfunction()

function(bakeoff_place_target target folder)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${folder}" LIBRARY_OUTPUT_DIRECTORY "${folder}")
  bakeoff_install(TARGETS ${target} "${folder}")
endfunction()

# Places a backend's folder under `root`. If its manifest names adapter.so, that is built from adapter.cpp.
function(bakeoff_backend folder root)
  cmake_path(GET folder FILENAME name)
  bakeoff_place_folder("${folder}" "${root}/${name}")
  file(STRINGS "${folder}/backend.toml" names_library REGEX "^file = \"adapter.so\"")
  if(names_library)
    add_library(adapter_${name} MODULE "${folder}/adapter.cpp")
    target_include_directories(adapter_${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(adapter_${name} PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(adapter_${name} PROPERTIES PREFIX "" OUTPUT_NAME adapter)
    bakeoff_place_target(adapter_${name} "${root}/${name}")
  endif()
endfunction()

# Links whose source file has gone.
file(GLOB_RECURSE placed "${BAKEOFF_HOME}/*")
foreach(link IN LISTS placed)
  if(NOT EXISTS "${link}")
    file(REMOVE "${link}")
  endif()
endforeach()
