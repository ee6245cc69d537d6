# Sourced by the scripts beside it, from the project's root.

# Installed programs and test models are kept here between runs. It is not under the home folder
# because PostgreSQL, which refuses to run as root, has to reach it.
TOOLS=${VERIRAG_CI_TOOLS:-/var/tmp/verirag-ci-$(id -u)}
PYTHON=$TOOLS/python/bin/python
export PYTHONDONTWRITEBYTECODE=1

mkdir -p -m 755 "$TOOLS"
[ -O "$TOOLS" ] || { echo "$TOOLS is not yours; set VERIRAG_CI_TOOLS" >&2; exit 1; }

step() { printf '\n== %s\n' "$*" >&2; }

# For downloads, which fail now and then for no lasting reason.
persistently() { "$@" || { sleep 5; "$@"; } || { sleep 30; "$@"; }; }

# once NAME RECIPE COMMAND...: fills $TOOLS/NAME, unless a finished run did so by the same recipe.
once() {
  local folder=$TOOLS/$1 recipe=$2
  shift 2
  [ "$(cat "$folder.done" 2>/dev/null)" = "$recipe" ] && [ -d "$folder" ] && return
  afresh() { rm -rf "$folder" "$folder.done" && "$@" >&2; }
  persistently afresh "$@"
  printf '%s\n' "$recipe" >"$folder.done"
}

# need_conda NAME PACKAGE...: programs from conda-forge, in $TOOLS/NAME/bin.
need_conda() {
  local name=$1
  shift
  once "$name" "$*" micromamba create --quiet --yes --prefix "$TOOLS/$name" -c conda-forge "$@"
}

need_python() {
  make_python() {
    python3 -m venv "$TOOLS/python" && "$PYTHON" -m pip install --quiet -r .ci/requirements.txt
  }
  once python "$(cat .ci/requirements.txt)" make_python
}

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# Makes $SCRATCH, and has it and every server removed however the script ends.
begin_servers() {
  SCRATCH=$(mktemp -d)
  SERVERS=()
  trap end_servers EXIT
  trap 'exit 130' INT TERM HUP
}

end_servers() {
  local pid
  for pid in "${SERVERS[@]}"; do
    # SIGINT stops PostgreSQL without waiting for its clients.
    kill -INT "$pid" 2>/dev/null || continue
    timeout 20 tail --pid="$pid" --sleep-interval=0.1 -f /dev/null || kill -KILL "$pid" || true
  done
  rm -rf "$SCRATCH"
}

# serve NAME COMMAND...: starts a server in the background.
serve() {
  local name=$1
  shift
  # Bash has background commands ignore SIGINT.
  env --default-signal=INT "$@" >"$SCRATCH/$name.log" 2>&1 </dev/null &
  SERVERS+=($!)
}

# await NAME COMMAND...: waits until the command succeeds, or shows the newest server's log.
await() {
  local name=$1 deadline=$((SECONDS + 180))
  shift
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)) || ! kill -0 "${SERVERS[-1]}" 2>/dev/null; then
      echo "$name did not start:" >&2
      tail -n 40 "$SCRATCH/$name.log" >&2
      return 1
    fi
    sleep 0.3
  done
}
