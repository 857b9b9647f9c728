add_library(
  ebbscale_thermal STATIC
  clock_table.cc
  slope.cc
  sysfs.cc
  toml_file.cc
  clocks/clock_device.cc
  clocks/held_clock.cc
  clocks/write_watch.cc
  sensors/android_thermal.cc
  sensors/charging.cc
  sensors/device_profile.cc
  sensors/device_sensors.cc
  sensors/gpu_clock.cc
  sensors/sensor_group.cc
  sensors/sensor_index.cc
  sensors/thermometer.cc
  simulated/phone_spec.cc
  simulated/simulated_phone.cc
  simulated/thermal_ladder.cc)
target_link_libraries(ebbscale_thermal PUBLIC ebbscale_options PRIVATE tomlplusplus::tomlplusplus
                                                                       ${CMAKE_DL_LIBS})
