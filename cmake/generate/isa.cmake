file(GLOB isagen_sources CONFIGURE_DEPENDS tools/isagen/*.c)
file(GLOB isa_tables CONFIGURE_DEPENDS src/isa/table/*.isa)
add_executable(isagen ${isagen_sources})

# Most of the library includes the header, so it is replaced only when the opcodes change.
set(isa_dir ${GENERATED_DIR}/isa)
file(MAKE_DIRECTORY ${isa_dir})
add_custom_command(
  OUTPUT ${isa_dir}/tables.c
  BYPRODUCTS ${isa_dir}/opcodes.h
  COMMAND isagen ${isa_dir}/opcodes.new ${isa_dir}/tables.c ${isa_tables}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${isa_dir}/opcodes.new ${isa_dir}/opcodes.h
  DEPENDS isagen ${isa_tables}
  COMMENT "Generating the instruction tables")
list(APPEND GENERATED_FILES ${isa_dir}/tables.c)
