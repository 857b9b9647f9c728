# shellcheck shell=sh
# The phone's half of `ebbscale deploy`, start, stop and undeploy. The client feeds it to `sh -s`,
# so it is never a file that another user could change. The module's own scripts run the copy in its
# folder. It needs only mksh and toybox.
#
#   survey                          prints KEY=VALUE lines, and changes nothing
#   install ROUTE LIST_HASH ETC [FLAG...]
#                                   ETC is keep or replace; on failure, puts back what was there
#   unzipped module FOLDER          readies what the manager has unpacked for the next boot
#   apps ROUTE FLAG...              changes the allowed apps, and restarts the daemon
#   toggle ROUTE PACKAGE            likewise: denies the app if it is allowed, and else allows it
#   start ROUTE | stop ROUTE | remove ROUTE
#
# The flags are those of `ebbscaled apps`.
# All but survey end with the line "done". A failure ends with its cause as the last line of stderr.

staging=/data/local/tmp/ebbscale-staging
module=/data/adb/modules/ebbscale
pending=/data/adb/modules_update/ebbscale # a zip that awaits the next boot
root_state=/data/adb/ebbscale
trial=/data/local/tmp/ebbscale
system_rc=/system/etc/init/ebbscaled.rc
secret=/data/local/tmp/ebbscale.secret

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

survey() {
  for name in ro.product.model ro.build.version.release ro.product.cpu.abilist ro.build.type \
    ro.boot.veritymode ebbscale.init_route; do
    printf '%s=%s\n' $name "$(getprop $name)"
  done
  echo "uid=$(id -u)"
  command -v su >/dev/null && echo su=yes
  [ -e /system/bin/ebbscaled ] && echo installed.init=yes
  [ -e $trial ] && echo installed.trial=yes
  # Only root sees the rest.
  [ "$(id -u)" = 0 ] || return 0
  [ -e $module ] && echo installed.module=yes
  [ -e $root_state ] && echo root_state=yes
  if magisk -v >/dev/null 2>&1; then
    echo manager=Magisk
  elif [ -x /data/adb/ksud ]; then
    echo manager=KernelSU
    /data/adb/ksud initrc --help >/dev/null 2>&1 && echo initrc=yes
  fi
  return 0
}

# The service is keep_running.sh. init starts it if it read this route's .rc at boot, and this script
# does otherwise. An earlier release's .rc sets another property: its service is only ever stopped.

under_init() { [ "$(getprop ebbscale.init_route)" = "$route" ]; }

init_runs_it() { [ "$route" != trial ] && [ "$(getprop init.svc.ebbscaled stopped)" != stopped ]; }

# Prints the pid in a file, unless that process has ended and left its number to another.
live_pid() {
  [ -f "$state/$1" ] && read -r pid <"$state/$1" &&
    xargs -0 2>/dev/null <"/proc/$pid/cmdline" | grep -qF "$daemon " && echo "$pid"
}

phase() {
  if live_pid daemon.pid >/dev/null; then
    echo running
  elif [ -f "$state/daemon.pid" ] && live_pid loop.pid >/dev/null; then
    echo restarting
  else
    echo stopped
  fi
}

is() { [ "$(phase)" = "$1" ]; }

# The daemon listens only once its kernels are compiled and checked.
listening() { grep -q ' 00010000 .* @ebbscale$' /proc/net/unix; }

not() { ! "$@"; }

# within SECONDS COMMAND...: waits for the command to succeed.
within() {
  tries=$(($1 * 5))
  shift
  until "$@"; do
    [ $((tries -= 1)) -gt 0 ] || return 1
    sleep 0.2
  done
}

# Whether the daemon is up, or has died since first seen. It may be restarted between two looks.
settled() {
  read -r current <"$state/daemon.pid"
  listening || [ ! -e "/proc/${first:=$current}" ]
}

# Returns 1, with the cause in $said, if the clocks could not be restored.
stop_service() {
  if init_runs_it; then
    setprop ctl.stop ebbscaled
    within 20 not init_runs_it
  fi
  if loop=$(live_pid loop.pid); then
    kill -s TERM -- "-$loop"
    within 10 not live_pid loop.pid >/dev/null
  fi
  if child=$(live_pid daemon.pid); then
    kill -s TERM "$child" 2>/dev/null
    within 10 is stopped || kill -s KILL "$child"
  fi
  if init_runs_it || ! within 20 is stopped; then
    fail "the daemon does not end, even when killed; reboot the phone"
  fi
  rm -f "$state/loop.pid" "$state/daemon.pid"
  listening || rm -f $secret
  [ -x "$daemon" ] || return 0
  said=$("$daemon" restore --state-dir "$state" 2>&1)
}

# Sets $cause if it fails.
try_to_start() {
  is running && listening && [ -e $secret ] && return 0
  if [ ! -e "$daemon" ] && [ -e $pending ]; then
    cause="the module's zip is installed at the next boot; reboot the phone"
    return 1
  fi
  stop_service
  if listening; then
    cause="another program holds the socket @ebbscale; stop it, or reboot the phone"
    return 1
  fi
  started_s=$(date +%s)
  if under_init; then
    setprop ctl.start ebbscaled
  else
    setsid sh "$prefix/share/ebbscale/configs/android/keep_running.sh" "$daemon" "$state" \
      >/dev/null 2>&1 9<&- &
  fi
  first=
  if ! within 30 test -s "$state/daemon.pid"; then
    cause="the service did not start; look for ebbscaled in \`adb logcat -b all\`"
  elif ! within 600 settled; then
    cause="the daemon is not ready after 10 minutes; see \`ebbscale logs\`"
  elif is running && listening; then
    return 0
  else
    cause="the daemon ended as it started: $(last_words)"
  fi
  stop_service
  return 1
}

crash_notes() { echo "$state"/crashed/*; }

# A driver that crashes on some kernels leaves a note, and the next start takes others.
start_service() {
  notes=$(crash_notes)
  until try_to_start; do
    [ "$notes" != "$(crash_notes)" ] || return 1
    notes=$(crash_notes)
  done
}

# The first line of the daemon's last error.
last_words() {
  logcat -d -T "$started_s.000" -v raw -s ebbscaled:E | grep -v '^[ -]' | tail -n 1 | grep . ||
    echo "it gave no reason; see \`adb logcat -b crash\`"
}

# The config.

# apps DAEMON ETC [FLAG...]: sets $allowed to the apps that the config then lets in, one a line.
apps() {
  program=$1 config=$2/ebbscaled.toml
  shift 2
  allowed=$("$program" apps --config "$config" "$@" 2>&1) ||
    fail "${allowed#ebbscaled: }; nothing was changed"
}

say_allowed() { echo "Apps that may use the daemon: $(echo "${allowed:-none}" | xargs)"; }

# The restart also ends the streams of an app that is shut out.
change_apps() {
  apps "$daemon" "$state/etc" "$@"
  sync
  say_allowed
  echo "Restarting the daemon"
  stop_service
  start_service || fail "$cause"
}

toggle_app() {
  apps "$daemon" "$state/etc"
  if echo "$allowed" | grep -qxF "$1"; then
    change_apps --deny-app "$1"
  else
    change_apps --allow-app "$1"
  fi
}

# The files.

check_runs() {
  chmod 755 "$1"
  said=$("$1" --version 2>&1) ||
    fail "the new daemon does not run on this phone, so nothing was changed: $said"
}

# copy_checked HASH TARGET. The shell user can change what is staged, so the copy is what is checked.
# Nor should a pipe or an endless file in its place hold root up.
copy_checked() {
  mkdir -p "${2%/*}"
  [ -f "$staging/$1" ] || fail "${2##*/} changed on its way to the phone, and is not a file"
  said=$(head -c 200000000 "$staging/$1" 2>&1 >"$2") ||
    fail "cannot copy ${2##*/}, so nothing was changed: $said"
  [ "$(sha256sum <"$2")" = "$1  -" ] ||
    fail "${2##*/} changed on its way to the phone, so nothing was installed; deploy again"
}

# Fills $work/new with the files in the list, and no others.
take_staged() {
  copy_checked "$1" "$work/list"
  while IFS= read -r line; do
    copy_checked "${line%% *}" "$work/new/${line#* }"
  done <"$work/list"
  check_runs "$work/new/bin/ebbscaled"
}

# each_place COMMAND: runs `COMMAND NAME SOURCE TARGET` for each thing that the route installs.
each_place() {
  if [ "$etc" = replace ]; then "$1" etc "$work/new/etc" "$state/etc" || return; fi
  if [ "$route" = init ]; then
    "$1" rc "$work/new/ebbscaled.rc" $system_rc &&
      "$1" share "$work/new/share/ebbscale" /system/share/ebbscale &&
      "$1" daemon "$work/new/bin/ebbscaled" "$daemon"
  else
    "$1" all "$work/new" "$prefix"
  fi
}

put_new() {
  if [ -e "$3" ]; then mv "$3" "$work/old/$1" || return; fi
  touch "$work/old/$1.moved" && mkdir -p "${3%/*}" && mv "$2" "$3"
}

put_back() {
  [ -e "$work/old/$1.moved" ] || return 0
  rm -rf "$3"
  if [ -e "$work/old/$1" ]; then mv "$work/old/$1" "$3"; fi
}

# Has the next boot find what is installed now.
register() {
  case $route in
    init) restorecon -R $system_rc /system/share "$daemon" ;;
    module) /data/adb/ksud initrc refresh ;;
  esac >/dev/null 2>&1
  sync
}

# At the next boot the manager would put the zip's files in the module's place.
drop_pending() {
  if [ "$route" != module ] || [ ! -e $pending ]; then return 0; fi
  rm -rf $pending && register
}

# A first install that fails leaves nothing, but for state that was there before it.
end_install() {
  rm -rf "$work"
  if [ -e "$daemon" ] || [ -e $pending ]; then return; fi
  remove_program
  [ "$had_state" = yes ] || rm -rf "$state"
}

install_files() {
  if [ "$route" = init ] && ! [ -w /system/bin ]; then
    fail "/system is still read-only; run \`adb remount\` to see why"
  fi
  # The client could not see it if adb was not yet root.
  if [ "$route" = init ] && [ -e $module ]; then
    fail "it has ebbscale by route module; run \`ebbscale undeploy\` before changing to init"
  fi
  etc=$2
  [ -d "$state/etc" ] || etc=replace
  work=$state/deploy
  trap end_install EXIT
  rm -rf "$work"
  mkdir -p "$work/old"
  take_staged "$1"
  [ "$etc" = replace ] || rm -rf "$work/new/etc"
  shift 2
  if [ $# -gt 0 ]; then
    # On a copy, so that a failure puts the earlier list back with the rest.
    [ "$etc" = replace ] || cp -a "$state/etc" "$work/new" || fail "cannot copy $state/etc"
    etc=replace
    apps "$work/new/bin/ebbscaled" "$work/new/etc" "$@"
  fi
  if [ "$route" = init ]; then cp "$work/new/share/ebbscale/configs/android/ebbscaled.rc" "$work/new"; fi

  was_running=no
  if is running || init_runs_it; then was_running=yes; fi
  stop_service
  if said=$(each_place put_new 2>&1); then
    register
    start_service && drop_pending && return
  else
    cause="cannot install: ${said##*"$newline"}"
  fi

  refusal=$cause
  each_place put_back
  register
  [ -e "$daemon" ] || fail "$refusal; nothing is left installed"
  [ $was_running = no ] || start_service || fail "$refusal; the earlier install is back, but $cause"
  fail "$refusal; the earlier install is back"
}

# The installers take no notice if unzip fails part way. The running daemon is left as it is.
take_unzipped() {
  trap '[ -d "$state/etc" ] || [ "$had_state" = yes ] || rm -rf "$state"' EXIT
  [ ! -e /system/bin/ebbscaled ] ||
    fail "this phone has ebbscale by route init; run \`ebbscale undeploy\` on the computer first"
  (cd "$1" && tail -n +4 manifest | sha256sum -c - >/dev/null 2>&1) ||
    fail "the zip is damaged, or the phone is full; nothing was changed"
  check_runs "$1/bin/ebbscaled"
  if [ ! -e "$state/etc/ebbscaled.toml" ]; then
    mkdir -p "$state/etc"
    echo "version = 1" >"$state/etc/ebbscaled.toml"
  fi
  apps "$1/bin/ebbscaled" "$state/etc"
  say_allowed
}

remove_program() {
  if [ "$route" = init ]; then
    rm -rf $system_rc /system/share/ebbscale "$daemon" || return
    rmdir /system/share 2>/dev/null
  else
    rm -rf "$prefix" || return
  fi
  register
}

# With no journal, no clocks were set, even if the daemon is too broken to say so.
stop_and_restore() {
  stop_service || ! ls "$state"/clocks-*.journal >/dev/null 2>&1 ||
    fail "the clocks could not be restored (${said##*"$newline"}); a reboot resets them"
}

remove() {
  stop_and_restore
  said=$({ drop_pending && remove_program && rm -rf "$state"; } 2>&1) ||
    fail "cannot remove the files: ${said##*"$newline"}"
}

main() {
  [ "$1" = survey ] && survey && exit
  verb=$1 route=$2
  shift 2
  state=$root_state
  case $route in
    init) prefix=/system ;;
    module) prefix=$module ;;
    trial) prefix=$trial/install state=$trial ;;
  esac
  daemon=$prefix/bin/ebbscaled
  newline='
'
  # Once begun, each job is finished even if the cable is pulled.
  trap '' HUP PIPE
  umask 022
  had_state=no
  [ -e "$state" ] && had_state=yes
  mkdir -p "$state" || exit
  chmod 700 "$state"
  exec 9<"$state"
  flock -n 0 <&9 || fail "another ebbscale command is at work on this phone; wait for it to end"
  case $verb in
    install) install_files "$@" ;;
    unzipped) take_unzipped "$1" ;;
    apps) change_apps "$@" ;;
    toggle) toggle_app "$1" ;;
    start) start_service || fail "$cause" ;;
    stop) stop_and_restore ;;
    remove) remove ;;
  esac
  echo "done"
}

# The braces keep a script that arrives cut short from running.
{ main "$@" </dev/null; }
