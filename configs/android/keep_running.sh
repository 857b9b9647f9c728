#!/system/bin/sh
# shellcheck shell=sh
# keep_running.sh DAEMON STATE_FOLDER [INIT_SERVICE]
# Runs the daemon on every route, restores the clocks each time it ends, and restarts it. So init
# never sees it fail: five failures of a service in four minutes make Android roll back its updates.
# Outside init, start this with setsid: control.sh stops it by its process group.
daemon=$1
state=$2
service=$3

first_delay_s=5
last_delay_s=320
steady_s=600 # a run this long brings the first delay back

exec 8>"$state/loop.lock"
flock -n 0 <&8 || exit 0
echo $$ >"$state/loop.pid"
# That of an app's background service. What init, adbd and su hand down can never be killed.
echo 500 >/proc/self/oom_score_adj

# A driver that crashes on some kernels leaves a note, and the next start takes others.
crash_notes() { echo "$state"/crashed/*; }

delay_s=$first_delay_s
while :; do
  rm -f "$state/ready"
  notes=$(crash_notes)
  started_s=$(date +%s)
  "$daemon" serve --listen unix-abstract:ebbscale --ready-file "$state/ready" \
    --state-dir "$state" --config "$state/etc/ebbscaled.toml" 8>&- &
  echo $! >"$state/daemon.pid"
  wait $!
  status=$?
  "$daemon" restore --state-dir "$state"

  # 137 is SIGKILL, which says nothing of the next start.
  [ -e "$state/ready" ] || [ $status = 137 ] || [ "$notes" != "$(crash_notes)" ] || break
  [ $(($(date +%s) - started_s)) -lt $steady_s ] || delay_s=$first_delay_s
  log -p w -t ebbscaled "ended with status $status; it starts again in $delay_s s"
  sleep $delay_s 8>&-
  [ $delay_s -ge $last_delay_s ] || delay_s=$((delay_s * 2))
done

log -p w -t ebbscaled "ended with status $status as it started; \`ebbscale start\` tries again"
[ -z "$service" ] || setprop ctl.stop "$service"
