file(GLOB rulegen_sources CONFIGURE_DEPENDS tools/rulegen/*.c)
file(GLOB rule_files CONFIGURE_DEPENDS src/gcn/select/*.rules)
add_executable(rulegen ${rulegen_sources})

file(MAKE_DIRECTORY ${GENERATED_DIR}/gcn/select)
add_custom_command(
  OUTPUT ${GENERATED_DIR}/gcn/select/rules.inc
  COMMAND rulegen ${GENERATED_DIR}/gcn/select/rules.inc ${rule_files}
  DEPENDS rulegen ${rule_files}
  COMMENT "Generating the selection rules")
list(APPEND GENERATED_FILES ${GENERATED_DIR}/gcn/select/rules.inc)
