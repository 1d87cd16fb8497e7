#!/usr/bin/env bash
# Install thermedge on 64-bit Raspberry Pi OS, Bookworm or Trixie. It is safe to run again.
#
#   sudo deploy/install.sh [RIG.toml]...   install or upgrade, and start a service for each rig
#   sudo deploy/install.sh --undo          remove it; rig files and what was learned are kept
#
# With ROOT=/some/folder it lays the files out there, and leaves packages, users and services alone.
set -euo pipefail
umask 022

source_dir=$(cd "$(dirname "$0")/.." && pwd)
root=${ROOT:-}
venv=$root/opt/thermedge
rigs=$root/etc/thermedge
states=$root/var/lib/thermedge
pins=$root/var/lib/thermedge-pins
modules=$root/etc/modules-load.d/thermedge.conf
units=$root/etc/systemd/system
launcher=$root/usr/local/bin/thermedge

fail() { echo "$*" >&2; exit 2; }
on_the_system() { [[ -n $root ]] || "$@"; }

undo() {
    for unit in "$units"/multi-user.target.wants/thermedge*.service; do
        [[ -L $unit ]] && on_the_system systemctl disable --now "$(basename "$unit")"
    done
    on_the_system systemctl stop 'thermedge*.service'
    rm -rf "$venv" "$pins"
    rm -f "$modules" "$launcher" "$units/thermedge@.service" "$units/thermedge-dashboard.service"
    on_the_system systemctl daemon-reload
    echo "Removed. $rigs and $states are kept."
}

install_package() (
    # pip keeps every wheel in TMPDIR until the end, and /tmp may be a small part of the memory.
    export TMPDIR=$venv/tmp
    rm -rf "$TMPDIR"
    mkdir -p "$TMPDIR/source"
    trap 'rm -rf "$TMPDIR"' EXIT
    # lgpio has no wheel for every Python, so the environment sees the system's package.
    python3 -m venv --system-site-packages "$venv"
    # pip builds in the folder that it is given, and would leave root's files in the clone.
    cp -r "$source_dir"/{pyproject.toml,README.md,edge,firmware_sim,models} "$TMPDIR/source"
    "$venv/bin/pip" install --quiet --only-binary :all: "$TMPDIR/source"
)

install_program() {
    on_the_system apt-get install --yes python3-venv python3-lgpio
    getent passwd thermedge >/dev/null || on_the_system useradd --system --user-group thermedge
    [[ -z ${SUDO_USER:-} ]] || on_the_system usermod --append --groups thermedge "$SUDO_USER"
    install_package
    install -d "$rigs" "$states" "$units" "$(dirname "$launcher")" "$(dirname "$modules")"
    install -d -m 2770 "$pins"
    on_the_system chown thermedge:thermedge "$pins"
    # dtparam=i2c_arm=on starts the bus, but /dev/i2c-1 comes from this module.
    echo i2c-dev >"$modules"
    on_the_system modprobe --quiet i2c-dev || echo "i2c-dev did not load; I2C needs a reboot." >&2
    install -m 644 "$source_dir"/systemd/*.service "$units"
    # The umask lets the service change what a command of yours has written.
    printf '#!/bin/sh\numask 002\nexec "%s/bin/thermedge" "$@"\n' "$venv" >"$launcher"
    chmod 755 "$launcher"
    on_the_system systemctl daemon-reload
}

check_rig() {
    local installed
    installed=$rigs/$(basename "$1")
    [[ -f $1 && $(basename "$1") =~ ^[A-Za-z0-9_-]+\.toml$ ]] ||
        fail "$1 must be a file named with letters, digits, - and _, and ending in .toml."
    [[ ! -e $installed ]] || cmp --silent "$1" "$installed" ||
        fail "$installed exists and differs. Edit it there, or remove it first."
}

install_named_files() {
    local files file
    files=$("$venv/bin/python" -P "$source_dir/deploy/named_files.py" "$1" "$rigs")
    while read -r file; do
        [[ -n $file ]] || continue
        [[ $file != "$rigs"/* ]] || on_the_system chgrp thermedge "$file"
        on_the_system runuser --user thermedge -- test -r "$file" ||
            fail "$1 names $file, which the user thermedge may not read."
    done <<<"$files"
}

install_rig() {
    local name learned
    name=$(basename "$1" .toml)
    learned=${1%.toml}.state/real
    install_named_files "$1"
    [[ -e $rigs/$name.toml ]] || install -m 644 "$1" "$rigs"
    install -d -m 2770 "$states/$name"
    [[ ! -d $learned || -e $states/$name/real ]] || cp -r "$learned" "$states/$name/real"
    chmod -R g+w "$states/$name"
    on_the_system chown -R thermedge:thermedge "$states/$name"
    ln -sfn "$states/$name" "$rigs/$name.state"
    on_the_system systemctl enable --now "thermedge@$name"
    echo "From now on, use $rigs/$name.toml. The service starts switched off."
}

[[ -n $root || $EUID == 0 ]] || fail "Run this with sudo."
if [[ ${1:-} == --undo ]]; then
    undo
    exit
fi
[[ $(getconf LONG_BIT) == 64 ]] || fail "thermedge needs the 64-bit Raspberry Pi OS."
for rig in "$@"; do check_rig "$rig"; done
install_program
on_the_system systemctl try-restart 'thermedge*.service' ||
    echo "A service did not start again. See journalctl -u 'thermedge*'." >&2
for rig in "$@"; do install_rig "$rig"; done
echo "Installed. Log in again, so that you are in the group thermedge."
