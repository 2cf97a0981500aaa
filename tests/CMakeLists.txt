# Each unit/NAME.c is a program, build/tests/unit-NAME, that exits with 0 when its checks hold.
# Each tools/NAME/ is a program for the lit tests, build/tests/NAME.
add_custom_target(test-programs)

function(add_test_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN} ${cli_sources})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_SOURCE_DIR}/tools)
  target_link_libraries(${name} wavec_static)
  add_dependencies(test-programs ${name})
endfunction()

file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(unit ${units})
  get_filename_component(name ${unit} NAME_WE)
  add_test_program(unit-${name} ${unit})
endforeach()

file(GLOB mains CONFIGURE_DEPENDS tools/*/main.c)
foreach(main ${mains})
  get_filename_component(folder ${main} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  file(GLOB tool_sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_test_program(${name} ${tool_sources})
endforeach()
