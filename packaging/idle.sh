#!/usr/bin/env bash
# Measures a daemon with no models: time to ready, then memory and CPU while idle. Linux only.
#
#   packaging/idle.sh BINARY [SECONDS]
set -euo pipefail
binary=$1 idle=${2:-60} starts=21
work=$(mktemp -d)
pid=''
trap '[ -z "$pid" ] || kill $pid; wait; rm -rf "$work"' EXIT
mkfifo "$work/log"

# start returns once a daemon on a new folder has logged that it is ready.
start() {
	"$binary" serve --data "$work/$1" --listen 127.0.0.1:0 --http 127.0.0.1:0 2>"$work/log" &
	pid=$!
	exec 3<"$work/log"
	local line=''
	until [[ $line == *'"message":"ready"'* ]]; do read -r line <&3; done
}

# cpu prints the nanoseconds that the daemon's threads have run.
cpu() { awk '{ sum += $1 } END { printf "%.0f", sum }' /proc/$pid/task/*/schedstat; }

for run in $(seq $starts); do
	before=${EPOCHREALTIME//[.,]/}
	start "$run"
	echo $(((${EPOCHREALTIME//[.,]/} - before) / 1000)) >>"$work/times"
	kill $pid
	wait $pid
done
sort -n "$work/times" | awk '{ ms[NR] = $1 } END { printf "ready: median %d ms, slowest %d ms, of %d starts\n", ms[(NR + 1) / 2], ms[NR], NR }'

start idle
sleep 2
before=$(cpu)
sleep "$idle"
echo "CPU: $((($(cpu) - before) / 1000000)) ms in $idle s"
awk '/^(VmRSS|RssAnon)/ { printf "%s %.1f MB\n", $1, $2 * 1024 / 1e6 }' /proc/$pid/status
