#!/usr/bin/env bash
# Builds static binaries, and a .deb and an .rpm of each Linux one, into dist/.
#
#   packaging/build.sh [TARGET...]
#
# DIST names another folder. VERSION overrides the packages' version, but not the binary's.
set -euo pipefail
cd "$(dirname "$0")/.."

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
known=(linux-amd64 linux-arm64 linux-armv7 darwin-amd64 darwin-arm64)
targets=("$@")
[ $# -gt 0 ] || targets=("${known[@]}")
for target in "${targets[@]}"; do
	if [[ " ${known[*]} " != *" $target "* ]]; then
		echo "build.sh: $target is not one of: ${known[*]}" >&2
		exit 2
	fi
done

dist=${DIST:-dist}
mkdir -p "$dist/completions"
for shell in bash zsh fish; do
	CGO_ENABLED=0 go run -trimpath ./cmd/margin completion $shell >"$dist/completions/margin.$shell"
done

# With the commit's time on their files, packages of one commit have the same bytes.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export SOURCE_DATE_EPOCH

for target in "${targets[@]}"; do
	os=${target%-*} arch=${target#*-} binary=$dist/margin-$target
	echo "building $binary"
	# The version is the build info's, so it is stamped whatever GOFLAGS says.
	CGO_ENABLED=0 GOOS=$os GOARCH=${arch%v7} GOARM=7 \
		go build -trimpath -buildvcs=true -ldflags='-s -w' -o "$binary" ./cmd/margin
	[ "$os" = linux ] || continue
	stamped=$(go version -m "$binary" | awk '$1 == "mod" { print $3 }')
	for format in deb rpm; do
		ARCH=${arch/v7/7} VERSION=${VERSION:-$stamped} BINARY=$binary COMPLETIONS=$dist/completions \
			go run $nfpm package --config packaging/nfpm.yaml --packager $format --target "$dist/"
	done
done

cd "$dist"
sha256sum margin[-_]* >SHA256SUMS
