#!/bin/sh
# Installs the peers that the benchmarks run beside margin, under bench/.peers.
# Needs micromamba. River has its own environment, since it needs an older Python.
set -eu
peers="$(cd "$(dirname "$0")" && pwd)/.peers"

install() {
	name=$1
	shift
	[ -x "$peers/$name/bin/python" ] || micromamba create -y -p "$peers/$name" -c conda-forge "$@"
}

install vw vowpalwabbit "setuptools<80" scikit-learn pandas
install river river pandas
install fasttext fasttext
