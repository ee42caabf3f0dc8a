set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME npuscope-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The npuscope developers")
set(CPACK_PACKAGE_VENDOR npuscope)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "debugger and compiler for neural networks on Arm Ethos-U")
set(CPACK_PACKAGE_DESCRIPTION "Compiles quantised TensorFlow Lite and TOSA models for Ethos-U55 and Ethos-U65,
and shows, runs and checks every step, down to the command stream.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For linking libnpuscope.a.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, pkg-config, flatbuffers-compiler, libflatbuffers-dev, libfmt-dev, libhwy-dev, \
libicu-dev, libinih-dev, libstb-dev, libtbb-dev, libzip-dev")
if(NPUSCOPE_WINDOW)
  # Loaded as plugins, so dpkg-shlibdeps does not see them.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, libqt6svg6")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fonts-dejavu-core)
endif()
include(CPack)
