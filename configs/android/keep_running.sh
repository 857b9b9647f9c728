#!/system/bin/sh
# shellcheck shell=sh
# keep_running.sh DAEMON STATE_FOLDER
# Does what ebbscaled.rc has init do: restarts the daemon, and restores the clocks each time it ends.
# Start it with setsid: control.sh stops it by its process group.
daemon=$1
state=$2

exec 8>"$state/loop.lock"
flock -n 0 <&8 || exit 0
echo $$ >"$state/loop.pid"

while :; do
  "$daemon" serve --listen unix-abstract:ebbscale \
    --state-dir "$state" --config "$state/etc/ebbscaled.toml" 8>&- &
  echo $! >"$state/daemon.pid"
  wait $!
  log -p w -t ebbscaled "ended with status $?; it starts again in 5 s"
  "$daemon" restore --state-dir "$state"
  sleep 5
done
