#!/usr/bin/env bash
# What trial.sh does inside its container. /opt/1 and /opt/2 hold two versions of the packages.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
if [ "$(systemd-detect-virt --container)" != systemd-nspawn ]; then
	echo "this installs and removes packages; run trial.sh, which gives it a container" >&2
	exit 2
fi
cd /opt
config=/etc/margin/margin.toml

unit() { systemctl show margin --value -p "$1"; }
unit_has() { [[ $(unit "$1") == *"$2"* ]]; }
digest() { margin model info blobs --json | sed -n 's/.*"digest": *"\([^"]\+\)".*/\1/p'; }
logged() { [[ $(journalctl -u margin -o cat -p "$1..$1") == *"$2"* ]]; }
fails() { ! "$@" 2>/dev/null; }

await() {
	local end=$((SECONDS + 90))
	until "$@"; do
		[ $SECONDS -lt $end ]
		sleep 0.2
	done
}

# intact: the daemon runs, and its model is the one that was learned.
intact() { [ "$(unit ActiveState)" = active ] && [ "$(digest)" = "$(cat learned)" ]; }
replaced() { [ "$(unit MainPID)" != "$1" ] && [ "$(unit ActiveState)" = active ]; }

installs_starts_and_learns() {
	dpkg -i 1/*.deb
	[ "$(unit UnitFileState)/$(unit ActiveState)" = enabled/active ]
	[ "$(stat -c %u "/proc/$(unit MainPID)")" -ge 61184 ] # the first dynamic user
	margin learn blobs blobs.csv
	digest >learned
	[ -s learned ]
	await unit_has StatusText "points learned: 50"
	await logged info '"ready"'
}

survives_kill() {
	local pid
	pid=$(unit MainPID)
	kill -KILL "$pid"
	await replaced "$pid"
	intact
}

survives_a_frozen_process() {
	local pid
	pid=$(unit MainPID)
	kill -STOP "$pid"
	await replaced "$pid"
	intact
	await logged err "Watchdog timeout"
	grep -Eq "^Max core file size +0 +0 " "/proc/$(unit MainPID)/limits"
}

reloads_a_good_config_only() {
	local pid
	pid=$(unit MainPID)
	echo "lisen = 1" >$config
	fails systemctl reload margin
	await logged err "unknown key"
	echo "prefix = 'other'" >$config
	systemctl reload margin # good settings, which only the daemon knows to need a restart
	await unit_has StatusText "refused the new config"
	await logged err "refused the new config"
	echo "[models.added]" >$config
	systemctl reload margin
	await margin model info added >/dev/null
	[ "$(unit MainPID)" = "$pid" ]
	intact
}

does_not_restart_on_bad_settings() {
	echo "lisen = 1" >$config
	fails systemctl restart margin
	[ "$(unit SubState)/$(unit ExecMainStatus)" = failed/2 ] # not auto-restart
	await logged err "bad settings"
	echo "[models.added]" >$config
	systemctl start margin
	intact
}

reads_a_secret() {
	local before
	before=$(cat $config)
	echo "http = '0.0.0.0:4280'" >$config # refused unless there is a password
	fails systemctl restart margin
	(umask 077 && echo s3cret >/etc/margin/credentials/http_password)
	systemctl restart margin
	systemctl reload margin
	rm /etc/margin/credentials/http_password
	echo "$before" >$config
	systemctl restart margin
	intact
}

reads_a_private_nats_config() {
	local dropin=/etc/systemd/system/margin.service.d secret=/etc/margin/credentials/nats.conf
	mkdir $dropin
	printf '%s\n' "[Service]" "LoadCredential=nats.conf:$secret" "Environment=MARGIN_NATS_CONFIG=%d/nats.conf" >$dropin/nats.conf
	(umask 077 && echo 'listen: "0.0.0.0:4222", authorization { token: s3cret }' >$secret)
	systemctl daemon-reload
	systemctl restart margin
	systemctl reload margin
	fails margin status
	NATS_TOKEN=s3cret intact
	rm -r $dropin $secret
	systemctl daemon-reload
	systemctl restart margin
}

restores_a_backup() {
	margin backup margin.bak
	margin model delete blobs
	systemctl stop margin
	margin restore margin.bak --data /var/lib/margin --force
	systemctl start margin
	intact
}

survives_an_upgrade() {
	local pid
	pid=$(unit MainPID)
	dpkg -i 2/*.deb
	replaced "$pid"
	intact
	grep -q added $config
}

survives_a_reboot() { intact; }

removal_keeps_config_and_data() {
	dpkg --remove margin
	[ "$(unit ActiveState)" = inactive ]
	grep -q added $config
	dpkg -i 2/*.deb
	intact
}

an_upgrade_leaves_it_disabled() {
	systemctl disable --now margin
	dpkg -i 2/*.deb
	[ "$(unit UnitFileState)/$(unit ActiveState)" = disabled/inactive ]
	systemctl enable --now margin
}

purge_keeps_only_data() {
	dpkg --purge margin
	[ -z "$(find /etc -name 'margin*')" ]
	[ -s /var/lib/margin/margin.db ]
}

# Debian's rpm runs the scripts as any other does, but knows of no installed shell.
the_rpm_installs_upgrades_and_goes() {
	local pid rpm=(rpm --force-debian --nodeps)
	"${rpm[@]}" -i 1/*.rpm
	[ "$(unit ActiveState)" = inactive ]
	echo "[models.added]" >$config
	systemctl enable --now margin
	intact
	pid=$(unit MainPID)
	"${rpm[@]}" -U 2/*.rpm
	replaced "$pid"
	intact
	grep -q added $config
	"${rpm[@]}" -e margin
	[ "$(unit ActiveState)" = inactive ]
	[ -z "$(find /etc/systemd -name 'margin*')" ]
}

restores_on_a_new_machine() {
	rm -r /var/lib/margin /var/lib/private/margin
	"$(echo 2/margin-linux-*)" restore margin.bak --data /var/lib/margin
	dpkg -i 2/*.deb
	intact
}

case $1 in
before_reboot)
	steps=(installs_starts_and_learns survives_kill survives_a_frozen_process reloads_a_good_config_only
		does_not_restart_on_bad_settings reads_a_secret reads_a_private_nats_config restores_a_backup survives_an_upgrade)
	;;
after_reboot)
	steps=(survives_a_reboot removal_keeps_config_and_data an_upgrade_leaves_it_disabled purge_keeps_only_data
		the_rpm_installs_upgrades_and_goes restores_on_a_new_machine)
	;;
esac
for step in "${steps[@]}"; do
	systemctl reset-failed # the steps together would reach the limit on starts
	$step >/dev/null
	echo "ok: ${step//_/ }"
done
