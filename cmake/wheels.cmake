# For building on the ROS wheels from PyPI only, as CMAKE_PROJECT_INCLUDE. Their imported Python targets name include
# folders of the machine that built them, which CMake refuses.
function(forget_foreign_includes)
  get_property(targets DIRECTORY "${CMAKE_SOURCE_DIR}" PROPERTY IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target ${targets})
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
  endforeach()
endfunction()
cmake_language(DEFER CALL forget_foreign_includes)
