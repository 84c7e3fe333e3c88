#!/usr/bin/env bash
# Usage: install-servers.sh
# Unpacks the servers that the tests start, nginx and SeaweedFS, into build/servers. The tests that
# need one that cannot be had here are skipped, and fail in CI.
set -euo pipefail

servers=$(realpath -m "$(dirname "$0")/../build/servers")
mkdir -p "$servers"

# Installing Debian's package would start a service that listens on every address. The program is
# in nginx-light up to Debian 11 and Ubuntu 22.04, and in nginx since.
unpack_nginx() (
  cd "$(mktemp -d "$servers/download.XXXXXX")"
  trap 'rm -r "$PWD"' EXIT
  download=(apt-get -qq -o APT::Sandbox::User="$(id -un)" download nginx nginx-light)
  "${download[@]}" || { apt-get -qq update; "${download[@]}"; } || return
  for package in *.deb; do dpkg-deb --extract "$package" "$servers/nginx"; done
)

if ! PATH=$servers/nginx/usr/sbin:$PATH:/usr/sbin command -v nginx >/dev/null; then
  echo "Unpacking nginx into $servers"
  unpack_nginx || echo "nginx is missing: install it, for the tests of HTTP." >&2
fi

seaweedfs=${PINFEED_SEAWEEDFS:-$servers/seaweedfs}
if [[ ! -x $seaweedfs/bin/weed ]]; then
  if command -v micromamba >/dev/null; then
    echo "Installing SeaweedFS into $seaweedfs"
    micromamba create --quiet --yes --prefix "$seaweedfs" --channel conda-forge seaweedfs
  else
    echo "SeaweedFS is missing: install micromamba (https://mamba.readthedocs.io), for the tests of S3." >&2
  fi
fi
