#!/usr/bin/env bash
# Runs margin demo outside the checkout: with the binary from the .deb, and with
# one that go install fetched from a git URL. The second is of the last commit.
set -euo pipefail
cd "$(dirname "$0")/.."
module=$(go list -m) commit=$(git rev-parse HEAD) cache=$(go env GOMODCACHE)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

DIST=$work/dist packaging/build.sh "linux-$(go env GOARCH | sed 's/^arm$/armv7/')"
dpkg-deb --extract "$work"/dist/*.deb "$work/deb"

git clone --quiet --bare . "$work/margin.git"
cd "$work"
# Git takes the module's address to mean that clone. The module cache is a new one,
# filled from the usual one, so that no made-up version of margin stays behind.
GIT_CONFIG_COUNT=2 \
	GIT_CONFIG_KEY_0="url.file://$work/margin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	GIT_CONFIG_KEY_1=protocol.file.allow GIT_CONFIG_VALUE_1=always GIT_ALLOW_PROTOCOL=file \
	GOPRIVATE=$module GOPROXY="file://$cache/cache/download,$(go env GOPROXY)" GOMODCACHE=$work/modules \
	GOBIN=$work/bin CGO_ENABLED=0 go install -modcacherw -trimpath "$module/cmd/margin@$commit"

for binary in deb/usr/bin/margin bin/margin; do
	echo "== $binary"
	$binary --version | grep -E "${commit:0:12}|^margin [0-9.]+(\+dirty)?$"
	$binary demo --for 2s | grep "with probability"
done
echo "all passed"
