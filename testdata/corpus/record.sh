#!/usr/bin/env bash
# Makes the recordings of this folder anew, and manifest.tsv. It needs root, Go, gcc, python3, zstd and
#
#   PERFDATA_PERF=6.1=PATH,6.12=PATH,7.3=PATH
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
declare -A perfs
IFS=, read -ra entries <<<"${PERFDATA_PERF:?}"
for entry in "${entries[@]}"; do perfs[${entry%%=*}]=${entry#*=}; done

# A recording holds paths, the command line and pieces of stack, so it is made in a neutral place with no environment.
work=/tmp/perfdata-corpus
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$here/workload.c" .
gcc -O0 -fno-omit-frame-pointer -pthread -o workload workload.c

clean=(env -i PATH=/usr/bin:/bin DEBUGINFOD_URLS= PERF_CONFIG=/dev/null)
quiet=(-q -N --no-bpf-event)
clock=(-e cpu-clock -c 1000000)
no_clock='id != 228' # the workload calls clock_gettime thousands of times

# Each of these takes a name that starts with perf's version, what the file exercises, and perf's arguments.
begin() {
  name=$1.data perf=("${clean[@]}" "${perfs[${1%%-*}]}")
  printf '%s\t%s\n' "$name" "$2" >>list
}
file() { begin "$@" && "${perf[@]}" record "${quiet[@]}" -o "$name" "${@:3}" -- ./workload ${load:-}; }
pipe() { begin "$@" && "${perf[@]}" record "${quiet[@]}" -o - "${@:3}" -- ./workload ${load:-} | cat >"$name"; }
killed() {
  begin "$@"
  "${perf[@]}" record "${quiet[@]}" -o "$name" -m 1 "${@:3}" -- sh -c './workload 40; kill -KILL $PPID' || true
}

for v in 6.1 6.12 7.3; do
  file $v-callchain 'frame-pointer callchains' "${clock[@]}" -g
  pipe $v-pipe 'pipe mode with callchains' "${clock[@]}" -g
  file $v-zstd 'zstd over many chunks, with records that straddle them' "${clock[@]}" -g -z -m 1
  pipe $v-zstd-pipe 'zstd in pipe mode' "${clock[@]}" -g -z -m 2
  file $v-tracepoint 'tracepoints with strings, arrays and signed fields' -e sched:sched_switch -e sched:sched_process_exec \
    -e sched:sched_process_fork -e raw_syscalls:sys_enter --filter "$no_clock" -e raw_syscalls:sys_exit --filter "$no_clock"
  begin $v-stat 'perf stat record: STAT records and no samples'
  "${perf[@]}" stat record -o "$name" -e task-clock,page-faults -- ./workload 2>/dev/null
done
load='2 2 1' file 6.1-small 'the least that perf writes' "${clock[@]}"
file 6.1-group 'group read, not inherited' -e '{cpu-clock,page-faults}:S' -c 1000000
file 7.3-group-inherit 'inherited group read with both times' -e '{cpu-clock,page-faults}:S' -c 1000000 --running-time
file 6.12-read-single 'a read value without a group' -e cpu-clock:S -c 1000000 --running-time
file 6.12-read-records 'READ records' "${clock[@]}" -s
file 7.3-defer 'deferred user callchains' "${clock[@]}" -e page-faults/period=4/ --call-graph fp,defer
file 7.3-defer-zstd 'deferred user callchains under zstd' "${clock[@]}" -e page-faults/period=4/ --call-graph fp,defer -z
load='4 8 200' file 6.12-deep 'callchains cut at the default limit of 127' "${clock[@]}" -g
file 6.12-max-stack 'callchains cut by sample_max_stack' "${clock[@]}" --call-graph fp,4
load=6 file 6.12-dwarf 'user registers and stack' -e cpu-clock:u -c 1000000 --call-graph dwarf,2048
load=2 file 7.3-dwarf-max 'records of the largest size, under zstd' -e cpu-clock:u -c 1000000 --call-graph dwarf,65528 -z
file 6.1-regs 'chosen user registers, and all interrupt registers' "${clock[@]}" --user-regs=ax,sp,ip --intr-regs
file 7.3-memory 'addr, weight, data_src, transaction, phys_addr, cgroup, page sizes; data maps' -e page-faults -c 1 -d \
  --phys-data --data-page-size --code-page-size -W --transaction --sample-cpu --sample-identifier --all-cgroups
pipe 6.12-tracepoint-pipe 'TRACING_DATA in a pipe' -e sched:sched_switch -e sched:sched_process_exec
file 6.1-two-events 'two events told apart by ID; RAW without a payload; MMAP2 with build ids' "${clock[@]}" -e page-faults/period=4/ -R --buildid-mmap
file 6.12-mixed 'events with different layouts, told apart by IDENTIFIER' -e cpu-clock/period=1000000,call-graph=fp/ -e sched:sched_switch
file 6.12-switch 'SWITCH, NAMESPACES and CGROUP records; a clockid' "${clock[@]}" --switch-events --namespaces --all-cgroups -k mono
file 7.3-inode-mmap 'MMAP2 with inodes; exclude_kernel' -e cpu-clock:u -c 1000000 --no-buildid-mmap
load='1 400' file 6.12-lost 'LOST and LOST_SAMPLES' -e page-faults -c 1 -m 1 -g
load=4 file 6.12-throttle 'the highest sampling rate, which the kernel may throttle' -e cpu-clock -c 10000 -z
file 6.1-no-time 'no time in samples or trailers' "${clock[@]}" --per-thread --no-timestamp
file 6.12-overwrite '--overwrite: each buffer newest first' "${clock[@]}" --overwrite
file 6.12-threads 'a directory from --threads' "${clock[@]}" -g --threads
file 7.3-threads-zstd 'a directory with a zstd stream in each file' "${clock[@]}" -g --threads -z -m 2
begin 6.12-inject 'a pipe that perf inject made a file: attrs after the data, features inside it'
"${perf[@]}" inject -i - -o "$name" <6.12-pipe.data
begin 6.12-inject-build-ids 'BUILD_ID records in a pipe, from perf inject -b'
"${perf[@]}" --buildid-dir "$work/cache" inject -b -i - -o - <6.12-pipe.data | cat >"$name"
killed 6.12-killed 'perf was killed: data size 0 and no feature table' "${clock[@]}" -g
killed 7.3-killed-zstd 'killed while compressing' "${clock[@]}" -g -z
killed 6.12-killed-threads 'killed while writing a directory' "${clock[@]}" -g --threads

rm -rf "$here"/[0-9]*.data
chmod -R u=rwX,go=rX ./*.data
cp -r ./*.data "$here"
cd "$here"
go run ./build >>"$work/list"
python3 manifest.py <"$work/list" >manifest.tsv
