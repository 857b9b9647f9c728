if(EBBSCALE_CLIENT)
  ebbscale_test(client_test ebbscale_client dashboard_test.cc link_meter_test.cc terminal_test.cc)
endif()
