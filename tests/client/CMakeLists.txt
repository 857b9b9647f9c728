if(EBBSCALE_CLIENT)
  ebbscale_test(client_test ebbscale_client terminal_test.cc)
endif()
