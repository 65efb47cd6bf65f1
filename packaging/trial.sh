#!/usr/bin/env bash
# Tries the packages under a real systemd, as an operator would use them.
#
#   sudo packaging/trial.sh [ROOT]
#
# It boots a copy of a Debian root in a container with no network, and changes
# nothing else on this machine. ROOT is made if it does not exist, and kept for
# the next run. It needs debootstrap and systemd-nspawn.
set -euo pipefail
base=${1:+$(realpath -m "$1")}
cd "$(dirname "$0")/.."

work=$(mktemp -d)
base=${base:-$work/base} root=$work/root
nspawn='' init=''

finish() {
	local status=$?
	if [ -n "$nspawn" ]; then
		[ $status -eq 0 ] || inside journalctl --no-pager -n 40 -u margin || cat "$work/console"
		kill "$nspawn" || true # an orderly halt
		wait "$nspawn" || true
	fi
	rm -rf --one-file-system "$work"
}
trap finish EXIT

inside() { nsenter --target "$init" --all env -i PATH=/usr/sbin:/usr/bin HOME=/root "$@"; }

booted() {
	init=$(pgrep -P "$nspawn" -x systemd) && [[ $(inside systemctl is-system-running 2>&1) =~ ^(running|degraded)$ ]]
}

boot() {
	systemd-nspawn --boot --directory "$root" --private-network --register=no --keep-unit \
		--link-journal=no --console=pipe </dev/null >"$work/console" 2>&1 &
	nspawn=$!
	until booted; do
		kill -0 $nspawn
		sleep 0.5
	done
}

[ -d "$base" ] || debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus,rpm bookworm "$base"
cp -a "$base" "$root"
arch=$(chroot "$root" dpkg --print-architecture)
for version in 1 2; do
	DIST=$root/opt/$version VERSION=$version.0.0 packaging/build.sh "linux-${arch/armhf/armv7}"
done
cp packaging/trial-steps.sh examples/blobs.csv "$root/opt/"

boot
inside bash /opt/trial-steps.sh before_reboot
inside systemctl reboot || true # it may be ended before it can answer
wait "$nspawn" || [ $? -eq 133 ] # how systemd-nspawn asks to be run again
boot
inside bash /opt/trial-steps.sh after_reboot
echo "all passed"
