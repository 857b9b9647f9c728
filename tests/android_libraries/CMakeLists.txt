# Stand-ins for Android's libraries, with which the real daemon takes itself to be on a phone.
foreach(name bionic log pixel_opencl vndksupport)
  add_library(stand_in_${name} MODULE ${name}.cc)
  target_link_libraries(stand_in_${name} PRIVATE ebbscale_options ${CMAKE_DL_LIBS})
  set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()

if(EBBSCALE_CLIENT)
  add_library(stand_in_media_codec SHARED media_codec.cc)
  target_link_libraries(stand_in_media_codec PRIVATE ebbscale_options ${CMAKE_DL_LIBS})
  target_include_directories(stand_in_media_codec SYSTEM PRIVATE ${LIBAV_INCLUDE_DIRS})
  set_target_properties(stand_in_media_codec PROPERTIES OUTPUT_NAME binder_ndk)
endif()
