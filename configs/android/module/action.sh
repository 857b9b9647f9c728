#!/system/bin/sh
# shellcheck shell=sh
# Run with no arguments by the Action button in Magisk's or KernelSU's app, and with them by hand.
exec 2>&1 # Magisk's app shows only stdout
export PATH=/system/bin

control() { exec /system/bin/sh "${0%/*}/share/ebbscale/configs/android/control.sh" "$@"; }

case $#:$1 in
  0:) control toggle module com.termux ;;
  2:allow | 2:deny) control apps module "--$1-app=$2" ;;
  1:start | 1:stop) control "$1" module ;;
esac
echo "usage: sh $0 allow PACKAGE | deny PACKAGE | start | stop"
exit 2
