#!/bin/sh
# Builds frames.c for each architecture, and stores the rows that readelf finds.
# It needs gcc, clang, lld, binutils and binutils-s390x-linux-gnu.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$here/frames.c" .

# build NAME LINKER COMPILER...
build() {
	name=$1 linker=$2
	shift 2
	"$@" -O2 -fPIC -fno-ident -fdebug-prefix-map="$work"=. -c frames.c
	$linker -shared --eh-frame-hdr -z max-page-size=4096 -z noseparate-code -z norelro -o "$here/$name.so" frames.o

	# Without e_machine, readelf gives the numbers of registers in place of their names.
	cp "$here/$name.so" plain.so
	printf '\0\0' | dd of=plain.so bs=1 seek=18 conv=notrunc status=none
	readelf --debug-dump=frames-interp,no-follow-links plain.so | sed 's/ *$//' >"$here/$name.txt"
}

eh=-fasynchronous-unwind-tables
debug="-g -fno-asynchronous-unwind-tables -fno-unwind-tables"
build amd64 ld gcc
build i386 "ld -m elf_i386" gcc -m32
build arm64 ld.lld clang --target=aarch64-linux-gnu $eh -mbranch-protection=pac-ret+b-key
build riscv64 ld.lld clang --target=riscv64-linux-gnu $eh -mno-relax
build ppc64le ld.lld clang --target=powerpc64le-linux-gnu $eh
build s390x s390x-linux-gnu-ld clang --target=s390x-linux-gnu $eh
build debug-v1 "ld -m elf_i386" gcc -m32 $debug
build debug-v3-dwarf64 ld gcc $debug -gdwarf64 -fno-dwarf2-cfi-asm
build debug-v4 s390x-linux-gnu-ld clang --target=s390x-linux-gnu $debug
chmod a-x "$here"/*.so
