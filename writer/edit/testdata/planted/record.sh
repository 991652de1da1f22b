#!/usr/bin/env bash
# Records teller.c with made-up secrets in its path, arguments, environment and stack.
# It needs root and gcc. To remake the committed recording, with perf 6.1:
#
#   ./record.sh /usr/bin/perf planted.data
set -euo pipefail
perf=$1
out=$(realpath "$2")
here=$(cd "$(dirname "$0")" && pwd)

# A recording holds paths and pieces of stack, so it is made in a neutral place with no environment.
work=$(mktemp -d /tmp/planted.XXXXXX)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir SECRET-path
cp "$here/teller.c" .
gcc -o SECRET-path/teller teller.c

# The exec tracepoint has the name of the file that the kernel opened, and sys_enter a pointer to one.
env -i PATH=/usr/bin:/bin DEBUGINFOD_URLS= PERF_CONFIG=/dev/null TOKEN=SECRET-environment \
  "$perf" record -q -N -z --no-bpf-event -o perf.data --call-graph dwarf,2048 -d --phys-data \
  -e cpu-clock/period=4000000/ -e sched:sched_process_exec -e raw_syscalls:sys_enter \
  -- "$work/SECRET-path/teller" SECRET-argument
install -m 644 perf.data "$out"
