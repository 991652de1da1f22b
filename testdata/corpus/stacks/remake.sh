#!/usr/bin/env bash
# Builds paths.c without libc and records it, as root on x86-64. Other architectures run in QEMU.
#
#   remake.sh [ARCH...]      ARCH: amd64, i386, arm64, riscv64, s390x or ppc64el; by default all
#
# Needs Debian's cross gcc and libc headers for each, and what run-foreign needs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d /tmp/stacks.XXXXXX)
trap 'rm -rf "$work"' EXIT
cp "$here/runtime.c" "$here/../../../internal/testkit/bench/paths/paths.c" "$work"
cd "$work"

# build NAME FLAG... makes the program job/NAME.
build() {
  local name=$1
  shift
  "${cc[@]}" -O2 -static -nostdlib -ffreestanding -fno-pie -no-pie -fno-stack-protector -D__NO_INLINE__ \
    -fasynchronous-unwind-tables -Wl,--build-id,-z,max-page-size="$page_size",-z,noseparate-code,-z,norelro \
    "$@" -o "job/$name" paths.c runtime.c
  install -m 644 "job/$name" "$here/$name"
}

# record NAME OPTION... adds a recording of the program NAME to the job.
record() {
  local name=$1
  shift
  echo "perf record -q -N --no-bpf-event -e page-faults:u -c 1 -d -m 1024 -z $* -o out/$name.data -- ./$name" >>job/run.sh
}

(($# > 0)) || set -- amd64 i386 arm64 riscv64 s390x ppc64el
for arch; do
  page_size=4096
  case $arch in
  amd64) cc=(gcc) ;;
  i386) cc=(gcc -m32 -idirafter /usr/include/x86_64-linux-gnu) ;;
  arm64) cc=(aarch64-linux-gnu-gcc -mbranch-protection=pac-ret) ;;
  riscv64) cc=(riscv64-linux-gnu-gcc -mno-relax) ;;
  s390x) cc=(s390x-linux-gnu-gcc) ;;
  ppc64el) cc=(powerpc64le-linux-gnu-gcc) page_size=65536 ;;
  esac

  rm -rf job
  mkdir -p job/out
  build "$arch" -fomit-frame-pointer
  record "$arch" --call-graph dwarf,16384
  if [[ $arch == arm64 ]]; then
    build arm64-fp -fno-omit-frame-pointer
    record arm64-fp -g
  fi

  if [[ $arch == amd64 || $arch == i386 ]]; then
    # The same host name and folder as in a guest.
    unshare --uts --mount env -i PATH=/usr/bin:/bin DEBUGINFOD_URLS= sh -ec \
      'hostname guest; mount -t tmpfs none /tmp; cp -r job /tmp; (cd /tmp/job; sh run.sh); cp /tmp/job/out/* job/out'
  else
    "$here/run-foreign" "$arch" job job/out
  fi
  install -m 644 job/out/*.data "$here"
done
