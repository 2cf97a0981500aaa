cmake_minimum_required(VERSION 3.20)
project(wavec VERSION 0.1.0 DESCRIPTION "A fast compiler from LLVM IR to AMD GPU code" LANGUAGES C)

set(WAVEC_SANITIZE OFF CACHE STRING "ON for ASan and UBSan, or thread for ThreadSanitizer")
option(WAVEC_WERROR "Treat warnings as errors" OFF)
option(WAVEC_STATIC "In a Release build, link wavec statically, so that it starts sooner" ON)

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
# On x86, gcc would clear and copy small structs by string instructions, which are slow to start.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mstringop-strategy=libcall WAVEC_HAS_STRINGOP_STRATEGY)
if(WAVEC_HAS_STRINGOP_STRATEGY)
  add_compile_options(-mstringop-strategy=libcall)
endif()
if(WAVEC_WERROR)
  add_compile_options(-Werror)
endif()
if(WAVEC_SANITIZE STREQUAL "thread")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(WAVEC_SANITIZE)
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
file(GLOB adapter_sources CONFIGURE_DEPENDS tools/adapters/*.c)
set_source_files_properties(src/api/objects.c ${adapter_sources} PROPERTIES
                            COMPILE_DEFINITIONS WAVEC_VERSION="${PROJECT_VERSION}")
find_package(Threads REQUIRED)

# For the programs and the tests, which also call what wavec.h does not declare.
add_library(wavec_static STATIC $<TARGET_OBJECTS:wavec_objects>)
set_target_properties(wavec_static PROPERTIES OUTPUT_NAME wavec-internal)
target_link_libraries(wavec_static PUBLIC m Threads::Threads)

add_library(wavec_shared SHARED $<TARGET_OBJECTS:wavec_objects>)
set_target_properties(wavec_shared PROPERTIES OUTPUT_NAME wavec EXPORT_NAME library
                      VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(wavec_shared PRIVATE m Threads::Threads)

# The archive for users is one object in which only the public names are global.
add_custom_command(
  OUTPUT libwavec.a
  COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:wavec_static> -o libwavec.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden libwavec.o
  COMMAND ${CMAKE_COMMAND} -E rm -f libwavec.a
  COMMAND ${CMAKE_AR} rcsD libwavec.a libwavec.o
  BYPRODUCTS libwavec.o
  DEPENDS wavec_static)
add_custom_target(wavec_archive ALL DEPENDS libwavec.a)

set(adapters)
foreach(source ${adapter_sources})
  get_filename_component(name ${source} NAME_WE)
  add_library(wavec-${name} MODULE ${source})
  target_link_libraries(wavec-${name} PRIVATE wavec_shared)
  set_target_properties(wavec-${name} PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  list(APPEND adapters wavec-${name})
endforeach()

file(GLOB cli_sources CONFIGURE_DEPENDS tools/cli/*.c)
foreach(program wavec wavec-run)
  file(GLOB program_sources CONFIGURE_DEPENDS tools/${program}/*.c)
  add_executable(${program} ${program_sources} ${cli_sources})
  target_include_directories(${program} PRIVATE tools)
  target_link_libraries(${program} PRIVATE wavec_static)
endforeach()

# Dynamic loading and relocation would take longer than compiling a small kernel.
if(WAVEC_STATIC AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT WAVEC_SANITIZE)
  include(CheckLinkerFlag)
  set(CMAKE_REQUIRED_LIBRARIES m Threads::Threads)
  check_linker_flag(C -static WAVEC_CAN_LINK_STATICALLY)
  if(WAVEC_CAN_LINK_STATICALLY)
    target_link_options(wavec PRIVATE -static)
  endif()
endif()

include(cmake/package/install.cmake)
add_subdirectory(tests)
