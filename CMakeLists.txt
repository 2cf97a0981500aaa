cmake_minimum_required(VERSION 3.20)
project(wavec VERSION 0.1.0 LANGUAGES C)

option(WAVEC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WAVEC_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(WAVEC_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
else()
  set(CMAKE_C_FLAGS_RELEASE "-O2")
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Folding and emulation need each float operation rounded as it is written.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -ffp-contract=off -fno-math-errno)
add_compile_definitions(_POSIX_C_SOURCE=200809L)
if(WAVEC_WERROR)
  add_compile_options(-Werror)
endif()
if(WAVEC_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(WAVEC_SANITIZE)
endif()

set(GENERATED_DIR ${CMAKE_BINARY_DIR}/generated)
include_directories(include src ${GENERATED_DIR})

# Each file in cmake/generate adds its outputs to GENERATED_FILES.
set(GENERATED_FILES)
file(GLOB generators CONFIGURE_DEPENDS cmake/generate/*.cmake)
foreach(generator ${generators})
  include(${generator})
endforeach()
add_custom_target(generated DEPENDS ${GENERATED_FILES})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(wavec_objects OBJECT ${sources} ${GENERATED_FILES})
add_dependencies(wavec_objects generated)
set_source_files_properties(src/api/objects.c PROPERTIES
                            COMPILE_DEFINITIONS WAVEC_VERSION="${PROJECT_VERSION}")

add_library(wavec_static STATIC $<TARGET_OBJECTS:wavec_objects>)
add_library(wavec_shared SHARED $<TARGET_OBJECTS:wavec_objects>)
set_target_properties(wavec_static wavec_shared PROPERTIES OUTPUT_NAME wavec)
target_link_libraries(wavec_static PUBLIC m)
target_link_libraries(wavec_shared PRIVATE m)

file(GLOB cli_sources CONFIGURE_DEPENDS tools/cli/*.c)
foreach(program wavec wavec-run)
  file(GLOB program_sources CONFIGURE_DEPENDS tools/${program}/*.c)
  if(program_sources)
    add_executable(${program} ${program_sources} ${cli_sources})
    target_include_directories(${program} PRIVATE tools)
    target_link_libraries(${program} wavec_static)
  endif()
endforeach()

add_subdirectory(tests)
