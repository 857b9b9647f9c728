#!/system/bin/sh
# shellcheck shell=sh
# Run at each boot by Magisk or KernelSU. Where init has not read initrc/, it starts the loop itself.
module=${0%/*}

[ "$(getprop ebbscale.init_route)" = module ] && exit
until [ "$(getprop sys.boot_completed)" = 1 ]; do sleep 1; done
# By its path, since the manager's BusyBox would take `sh` for its own.
exec setsid /system/bin/sh "$module/share/ebbscale/configs/android/keep_running.sh" \
  "$module/bin/ebbscaled" /data/adb/ebbscale
