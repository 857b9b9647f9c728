#!/system/bin/sh
# shellcheck shell=sh
# Run at boot, before the daemon would start, when the module is removed in the manager's app.
rm -rf /data/adb/ebbscale /data/local/tmp/ebbscale.secret
