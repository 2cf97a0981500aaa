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

# In any build, its arenas take each allocation from the heap.
target_sources(unit-out_of_memory PRIVATE ../src/support/arena.c)
target_compile_definitions(unit-out_of_memory PRIVATE WAVEC_SANITIZE)
target_link_options(unit-out_of_memory PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)

# build/tests/libmock-NAME.so stands in for a runtime of ROCm.
find_path(WAVEC_HSA_INCLUDE hsa/hsa.h PATHS /opt/rocm/include)
foreach(runtime hip hsa)
  if(runtime STREQUAL hip OR WAVEC_HSA_INCLUDE)
    add_library(mock-${runtime} MODULE EXCLUDE_FROM_ALL consumers/Inputs/mock/${runtime}.c
                consumers/Inputs/mock/device.c)
    target_include_directories(mock-${runtime} PRIVATE ${CMAKE_SOURCE_DIR}/tools)
    target_link_libraries(mock-${runtime} wavec_static)
    add_dependencies(test-programs mock-${runtime})
  endif()
endforeach()
if(WAVEC_HSA_INCLUDE)
  target_include_directories(mock-hsa SYSTEM PRIVATE ${WAVEC_HSA_INCLUDE})
endif()
