# What "make install" and the packages hold. Every file finds the others relative to itself, so an
# installed tree may be moved.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go, below the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wavec)

set_target_properties(wavec PROPERTIES EXPORT_NAME compiler)
set_target_properties(wavec-run PROPERTIES EXPORT_NAME run)
install(TARGETS wavec wavec-run wavec_shared EXPORT wavec
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${adapters} DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES ${CMAKE_BINARY_DIR}/libwavec.a TYPE LIB)
install(FILES include/wavec.h TYPE INCLUDE)

# The name llc, in a folder of its own, for those who put that first in their PATH.
set(llc_dir ${CMAKE_INSTALL_LIBEXECDIR}/wavec)
file(RELATIVE_PATH to_wavec ${CMAKE_INSTALL_FULL_LIBEXECDIR}/wavec ${CMAKE_INSTALL_FULL_BINDIR}/wavec)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/package)
file(CREATE_LINK ${to_wavec} ${CMAKE_BINARY_DIR}/package/llc SYMBOLIC)
install(FILES ${CMAKE_BINARY_DIR}/package/llc DESTINATION ${llc_dir})

file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/package/wavec.pc.in package/wavec.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/package/wavec.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(EXPORT wavec NAMESPACE wavec:: FILE wavec-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(package/wavec-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/package/wavec-config.cmake ${CMAKE_BINARY_DIR}/package/wavec-config-version.cmake
        DESTINATION ${package_dir})

install(DIRECTORY python/wavec DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN *.1)
install(DIRECTORY docs/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man3 FILES_MATCHING PATTERN *.3)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN man EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The wavec maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "wavec stands in for llc as the back end for AMD GPUs, and has an emulator that runs its code.")
set(CPACK_PACKAGE_FILE_NAME wavec-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, python3-numpy")
include(CPack)
