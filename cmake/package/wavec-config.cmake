# find_package(wavec) gives the targets wavec::library, wavec::compiler and wavec::run, and:
#
#   wavec_add_code_object(OUTPUT CPU cpu SOURCES file... [LIBRARIES file...] [OPTIONS flag...])
#
# It adds the rule that builds OUTPUT in the current binary folder: assembly if that ends in .s, an
# object if in .o, and otherwise a linked code object. A target has to depend on it.
include(${CMAKE_CURRENT_LIST_DIR}/wavec-targets.cmake)

function(wavec_add_code_object output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" CPU "SOURCES;LIBRARIES;OPTIONS")
  if(NOT arg_CPU OR NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: wavec_add_code_object(OUTPUT CPU cpu SOURCES file... "
                        "[LIBRARIES file...] [OPTIONS flag...])")
  endif()
  set(type hsaco)
  if(output MATCHES "\\.s$")
    set(type asm)
  elseif(output MATCHES "\\.o$")
    set(type obj)
  endif()
  set(inputs)
  set(words)
  set(prefix_SOURCES "")
  set(prefix_LIBRARIES -link-library=)
  foreach(kind SOURCES LIBRARIES)
    foreach(input ${arg_${kind}})
      get_filename_component(input "${input}" ABSOLUTE)
      list(APPEND inputs "${input}")
      list(APPEND words "${prefix_${kind}}${input}")
    endforeach()
  endforeach()
  get_filename_component(path "${output}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(folder "${path}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${path}"
    COMMAND wavec::compiler -mcpu=${arg_CPU} -filetype=${type} ${arg_OPTIONS} ${words} -o "${path}"
    DEPENDS ${inputs} wavec::compiler
    COMMENT "Compiling ${output}"
    VERBATIM)
endfunction()
