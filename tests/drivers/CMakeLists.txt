# Libraries that tests preload into the real daemon, to make PoCL behave as another driver would.
function(ebbscale_driver name)
  add_library(${name} MODULE ${name}.cc)
  target_compile_definitions(${name} PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(${name} PRIVATE ebbscale_options ${CMAKE_DL_LIBS})
endfunction()

ebbscale_driver(altered_compiler)
ebbscale_driver(mobile_driver)
ebbscale_driver(priority_driver)
ebbscale_driver(counting_driver)
ebbscale_driver(faulty_driver)
# So that it can also stand as a phone's own library.
target_link_libraries(faulty_driver PRIVATE -Wl,--no-as-needed -l:libOpenCL.so.1)
