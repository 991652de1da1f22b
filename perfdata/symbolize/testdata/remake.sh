#!/usr/bin/env bash
# Makes the folder elf anew: small binaries of the sources here, and what nm, addr2line and perf say about them.
# It needs x86-64, Go, gcc, g++, binutils and
#
#   PERF=PATH     perf 7.3
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
perf=${PERF:?set PERF to the path of perf 7.3}

# Debug information holds the folder that it was made in, so that is a neutral one.
work=/tmp/perfdata-symbols
mkdir "$work"
trap 'rm -rf "$work"' EXIT
go build -C "$here" -o "$work/sweep" ./sweep
cp "$here"/{inline.c,names.cc,kernel.s} "$work"
cd "$work"

clean() { env -i PATH=/usr/bin:/bin DEBUGINFOD_URLS= PERF_CONFIG=/dev/null "$@"; }

# Without start files a binary has only our own code, and without padding it has a few KB.
small=(-nostdlib -Wl,-z,noseparate-code,-z,norelro)
shared=(-shared -fPIC "${small[@]}")
known_id=-Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567

# library NAME OPTIONS... compiles inline.c. Its code is at one address with any kind of build id.
library() {
  local dir=elf/$1
  shift
  mkdir -p "$dir"
  clean gcc -O1 -g "${shared[@]}" -Wl,--section-start=.text=0x400 "$@" -o "$dir/lib.so" inline.c
  clean nm --defined-only --print-size "$dir/lib.so" | grep -E ' (public|private)$' >"$dir/nm.txt"
}

# split_debug NAME makes a stripped copy of a library, and its debug file.
split_debug() {
  local dir=elf/$1
  clean objcopy --only-keep-debug "$dir/lib.so" "$dir/lib.debug"
  clean objcopy --strip-all --add-gnu-debuglink="$dir/lib.debug" "$dir/lib.so" "$dir/stripped.so"
}

# source_lines NAME asks addr2line about every byte of a library's two functions.
source_lines() {
  local dir=elf/$1 start size
  while read -r start size _; do
    seq $((0x$start)) $((0x$start + 0x$size - 1))
  done <"$dir/nm.txt" |
    xargs printf '%#x\n' |
    clean addr2line --addresses --functions --inlines --basenames -e "$dir/lib.so" |
    sed 's/ (discriminator [0-9]*)//' >"$dir/addr2line.txt"
}

# perf_names NAME OPTIONS... compiles names.cc, and asks perf about every byte of its code.
# A line of perf.txt has the first and last address of a stretch, and its name.
perf_names() {
  local dir=elf/$1
  shift
  mkdir -p "$dir"
  clean g++ -O0 -fno-exceptions "${shared[@]}" "$known_id" "$@" -o "$dir/lib.so" names.cc
  ./sweep "$work/$dir/lib.so" sweep.data
  clean "$perf" script -i sweep.data -F ip,sym | awk '
    { address = $1; $1 = "" }
    NR > 1 && $0 != name { print first, last name }
    NR == 1 || $0 != name { first = address; name = $0 }
    { last = address }
    END { print first, last name }' >"$dir/perf.txt"
}

library known-id "$known_id"
library no-id -Wl,--build-id=none
library other-id -Wl,--build-id=sha1
for name in known-id no-id other-id; do split_debug $name; done

library dwarf4 "$known_id" -gdwarf-4
library dwarf5-compressed "$known_id" -gdwarf-5 -O2 -gz
for name in dwarf4 dwarf5-compressed; do source_lines $name; done

perf_names plt
perf_names plt-sec -fcf-protection -Wl,-z,ibtplt

mkdir elf/kernel
clean gcc -static "${small[@]}" "$known_id" -Wl,-Ttext=0xffffffff81000000,-e,_text -o elf/kernel/vmlinux kernel.s
clean gcc -nostdlib -r "$known_id" -o elf/kernel/demo.ko kernel.s

chmod -R a-x,u=rwX,go=rX elf
rm -rf "$here/elf"
cp -r elf "$here"
