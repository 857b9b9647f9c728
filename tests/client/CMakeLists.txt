if(EBBSCALE_CLIENT)
  ebbscale_test(client_test ebbscale_client child_test.cc dashboard_test.cc link_meter_test.cc
                live_clock_test.cc terminal_test.cc weights_files_test.cc)
endif()
