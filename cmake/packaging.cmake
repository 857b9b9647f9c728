# What Linux gets besides the programs and their shipped files, and the .deb that holds it all.
install(FILES proto/ebbscale.proto DESTINATION share/ebbscale)
install(FILES configs/systemd/ebbscaled.service DESTINATION lib/systemd/system)
install(FILES README.md CHANGELOG.md LICENSE cmake/debian/copyright DESTINATION share/doc/ebbscale)
install(DIRECTORY client/lib/example DESTINATION share/doc/ebbscale/client/lib)
install(FILES client/lib/ebbscale.h DESTINATION share/doc/ebbscale/client/lib)
install(DIRECTORY docs DESTINATION share/doc/ebbscale)
# The manual's links lead to these as they lie in the checkout.
set(links "${PROJECT_BINARY_DIR}/manual-links")
file(MAKE_DIRECTORY "${links}")
file(CREATE_LINK ../../ebbscale/configs "${links}/configs" SYMBOLIC)
file(CREATE_LINK ../../ebbscale/models "${links}/models" SYMBOLIC)
file(CREATE_LINK ../../ebbscale "${links}/proto" SYMBOLIC)
install(DIRECTORY "${links}/" DESTINATION share/doc/ebbscale)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The ebbscale authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "doubles the resolution of video with a neural network")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "ebbscaled runs the network with OpenCL, and chooses its depth and the GPU's
clock so that the device does not overheat. ebbscale is its client.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see a library that is opened at run time.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "adb, mpv | ffmpeg")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${CMAKE_CURRENT_LIST_DIR}/debian/")
include(CPack)
