# shellcheck shell=sh
# Sourced by Magisk's or KernelSU's installer, once it has unpacked the zip in $MODPATH. It moves
# that folder into place at the next boot. Its BusyBox is not what control.sh is written for.
said=$(PATH=/system/bin /system/bin/sh "$MODPATH/share/ebbscale/configs/android/control.sh" \
  unzipped module "$MODPATH" 2>&1) || abort "! $said"

ui_print "- ${said%?done}"
ui_print "- Reboot to start the daemon."
ui_print "- The module's Action button then lets Termux in, or shuts it out again."
