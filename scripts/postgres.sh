#!/usr/bin/env bash
# A throwaway PostgreSQL with pgvector on loopback, for tests and benchmarks. Its programs are in
# the folder that LOCI_POSTGRES names.
#
#   postgres.sh install              fetches them from conda-forge
#   postgres.sh start FOLDER [-c SETTING=VALUE]...
#                                    makes a server there or starts it again, and prints its port
#   postgres.sh crash FOLDER         stops it with no warning to its clients
#
# The superuser is `postgres`, with the password `throwaway`. FOLDER/authority.crt has signed its
# certificate, which is for `localhost`.
set -euo pipefail
prefix=${LOCI_POSTGRES:?name the folder for PostgreSQL, which every user must be able to read}

# PostgreSQL will not run as root.
unprivileged() {
  if [ "$(id -u)" = 0 ]; then
    setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
  else
    "$@"
  fi
}

certify() {
  local key=(-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30)
  unprivileged "$prefix/bin/openssl" req "${key[@]}" -subj /CN=authority -keyout authority.key -out authority.crt
  unprivileged "$prefix/bin/openssl" req "${key[@]}" -subj /CN=localhost -keyout data/server.key -out data/server.crt \
    -CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost
}

make_server() {
  [ "$(id -u)" != 0 ] || chown nobody .
  echo throwaway >password
  chmod a+r password
  unprivileged "$prefix/bin/initdb" data --username=postgres --pwfile=password --auth=scram-sha-256 \
    --encoding=UTF8 --no-locale --no-sync
  certify
}

listen() {
  unprivileged "$prefix/bin/pg_ctl" start -D data -l server.log --wait \
    -o "-p $(<port) -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c ssl=on $*"
}

start() {
  if [ -e port ]; then
    listen "$@"
    return
  fi
  make_server
  # Below the ports that the system hands to clients, so that it is still free after a crash.
  for _ in {1..20}; do
    echo $((20000 + RANDOM % 10000)) >port
    listen "$@" && return
  done
  return 1
}

case ${1:-} in
install)
  [ -x "$prefix/bin/pg_ctl" ] || micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge postgresql pgvector
  ;;
start)
  mkdir -p "$2"
  cd "$2"
  trap '[ $? = 0 ] || cat start.log server.log >&3' EXIT
  exec 3>&2
  start "${@:3}" >start.log 2>&1 3>&-
  cat port
  ;;
crash)
  cd "$2"
  unprivileged "$prefix/bin/pg_ctl" stop -D data --mode=immediate --wait --silent
  ;;
*)
  echo "usage: postgres.sh install | start FOLDER [-c SETTING=VALUE]... | crash FOLDER" >&2
  exit 2
  ;;
esac
