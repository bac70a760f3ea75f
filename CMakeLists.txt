cmake_minimum_required(VERSION 3.20)
project(water_delivery)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces std_msgs)
# CMake refuses to export NumPy's headers from a virtual environment that lies inside the checkout.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

ament_python_install_package(dogbench PACKAGE_DIR src/dogbench)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

# The nodes need pybullet and rosbags, which no distribution packages, so they start with the virtual environment
# that was active for the build.
if(DEFINED ENV{VIRTUAL_ENV})
  set(node_python "$ENV{VIRTUAL_ENV}/bin/python")
else()
  set(node_python python3)
endif()
foreach(module sim_bridge agent evaluator ros_benchmark_diagnostic replayer run_folder dog_driver watchdog emulator)
  string(REPLACE ros_benchmark_diagnostic ros-benchmark-diagnostic executable ${module})
  set(launcher "${CMAKE_CURRENT_BINARY_DIR}/launchers/${executable}")
  configure_file(cmake/launcher.in "${launcher}" @ONLY USE_SOURCE_PERMISSIONS)
  install(PROGRAMS "${launcher}" DESTINATION lib/${PROJECT_NAME})
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
