#!/usr/bin/env bash
# Install Mosquitto, with a login for each role in mosquitto.acl. It is safe to run again.
#
#   sudo deploy/broker.sh      after deploy/install.sh
#
# Each new password is left in /etc/thermedge/logins/ROLE, for the group thermedge to read.
set -euo pipefail
umask 027

here=$(dirname "$0")
logins=/etc/thermedge/logins
hashes=/etc/mosquitto/thermedge.passwd
dashboard=/etc/thermedge/dashboard.env

fail() { echo "$*" >&2; exit 2; }

add_login() {
    local draft
    draft=$(mktemp)
    od -An -N16 -tx1 /dev/urandom | tr -d ' ' >"$logins/$1"
    echo "$1:$(cat "$logins/$1")" >"$draft"
    mosquitto_passwd -U "$draft" # a password given as an argument would show in `ps`
    cat "$draft" >>"$hashes"
    rm "$draft"
}

[[ $EUID == 0 ]] || fail "Run this with sudo."
getent group thermedge >/dev/null || fail "Run deploy/install.sh first."
(umask 022 && apt-get install --yes mosquitto)
install -d -m 2750 -g thermedge "$logins"
touch "$hashes"
while read -r role; do
    grep --quiet "^$role:" "$hashes" || add_login "$role"
done < <(sed -n 's/^user //p' "$here/mosquitto.acl")
# Mosquitto reads these after it has given up root. An ACL or listener that was edited is kept.
[[ -e /etc/mosquitto/thermedge.acl ]] || cp "$here/mosquitto.acl" /etc/mosquitto/thermedge.acl
if ! diff --unified --show-function-line='^user' /etc/mosquitto/thermedge.acl "$here/mosquitto.acl" >&2
then
    echo "/etc/mosquitto/thermedge.acl is kept, but differs from this release's, as above." \
        "Edit it, or delete it and run this again." >&2
fi
chown mosquitto: "$hashes" /etc/mosquitto/thermedge.acl
chmod 600 "$hashes" /etc/mosquitto/thermedge.acl
[[ -e /etc/mosquitto/conf.d/thermedge.conf ]] ||
    install -m 644 "$here/mosquitto.conf" /etc/mosquitto/conf.d/thermedge.conf
[[ -e $dashboard || ! -e $logins/dashboard ]] ||
    echo "OPTIONS=--username dashboard --password-file $logins/dashboard" >"$dashboard"
systemctl enable mosquitto
systemctl restart mosquitto
systemctl try-restart thermedge-dashboard
echo "The broker is up. Under [mqtt], give username = \"rig\" and password_file = \"$logins/rig\"."
