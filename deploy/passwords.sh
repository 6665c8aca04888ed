#!/bin/sh
# Adds a random value to ./.env for each secret that it lacks. The volumes remember the first
# passwords, so none is ever replaced.
set -eu
umask 077
touch .env
chmod 600 .env
[ -z "$(tail -c 1 .env)" ] || echo >> .env
for name in POSTGRES_PASSWORD MONITOR_DB_PASSWORD READER_DB_PASSWORD \
    GRAFANA_ADMIN_PASSWORD GRAFANA_SECRET_KEY; do
    grep -Eq "^[[:space:]]*(export )?$name *= *[^[:space:]]" .env ||
        echo "$name=$(od -An -v -N24 -tx1 /dev/urandom | tr -d ' \n')" >> .env
done
echo "The passwords are in .env. Sign in to Grafana as admin, with GRAFANA_ADMIN_PASSWORD."
