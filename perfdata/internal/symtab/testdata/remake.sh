#!/usr/bin/env bash
# Makes the folder elf anew. It needs x86-64, llvm-mc, llvm-objdump, lld, xz, and
# binutils for aarch64, arm (gnueabihf), powerpc64le, riscv64 and s390x.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir elf

small=(-z max-page-size=64 -z common-page-size=64 -z norelro -z noseparate-code)
assemble() { llvm-mc -triple "$1" -filetype=obj -o a.o; }

# stubs NAME TRIPLE CALL MORE LINKER... links a library whose function to_X calls the imported X, where % in CALL is X.
# NAME.txt has the address that each call goes to, which is the linker's word on where the stub of X is.
stubs() {
  local name=$1 triple=$2 call=$3 more=$4 import
  shift 4
  {
    for import in first second third; do
      printf '.text\n.globl to_%s\n.type to_%s,%%function\nto_%s: %s\n' $import $import $import "${call//%/$import}"
      printf '.size to_%s,.-to_%s\n' $import $import
    done
    printf '%b\n' "$more"
  } | assemble "$triple"
  "$@" "${small[@]}" -shared -s a.o -o "elf/$name.so"
  llvm-objdump -d --no-show-raw-insn --triple="$triple" "elf/$name.so" | awk '
    /^[0-9a-f]+ <to_/ { import = substr($2, 5, length($2) - 6) }
    import && match($0, /0x[0-9a-f]+/) { print substr($0, RSTART, RLENGTH), import "@plt"; import = "" }
  ' >"elf/$name.txt"
}

# Taking the address of an import moves its stub to .plt.got.
taken64='movq second@GOTPCREL(%rip), %rax'
taken32='movl second@GOT(%ebx), %eax'
protected='.section .note.gnu.property,"a"\n.balign 8\n.word 4,16,5\n.asciz "GNU"\n.word 0xc0000000,4,3,0'
tlsdesc='adrp x0, :tlsdesc:v\nldr x1, [x0, :tlsdesc_lo12:v]\nadd x0, x0, :tlsdesc_lo12:v\n.tlsdesccall v\nblr x1'
lld=(ld.lld -z nognustack)

stubs amd64-bfd x86_64-linux 'call %@PLT' "$taken64" ld
stubs amd64-bfd-ibt x86_64-linux 'call %@PLT' "$taken64" ld -z ibtplt
stubs amd64-lld x86_64-linux 'call %@PLT' "$taken64" "${lld[@]}"
stubs amd64-lld-ibt x86_64-linux 'call %@PLT' "$taken64" "${lld[@]}" -z force-ibt
stubs i386-bfd i386-linux 'call %@PLT' "$taken32" ld -m elf_i386
stubs i386-bfd-ibt i386-linux 'call %@PLT' "$taken32" ld -m elf_i386 -z ibtplt
stubs i386-lld i386-linux 'call %@PLT' "$taken32" "${lld[@]}"
stubs arm64-bfd-tlsdesc aarch64-linux 'bl %' "$tlsdesc" aarch64-linux-gnu-ld
stubs arm64-bfd-pac aarch64-linux 'bl %' "$protected" aarch64-linux-gnu-ld -z pac-plt
stubs arm64-lld-bti aarch64-linux 'bl %' "$protected" "${lld[@]}"
stubs arm64-lld-pac aarch64-linux 'bl %' "$protected" "${lld[@]}" -z pac-plt
stubs arm-bfd armv7-linux-gnueabihf 'bl %' '' arm-linux-gnueabihf-ld
stubs arm-bfd-long armv7-linux-gnueabihf 'bl %' '' arm-linux-gnueabihf-ld --long-plt
stubs arm-lld armv7-linux-gnueabihf 'bl %' '' "${lld[@]}"
stubs riscv64-bfd riscv64-linux '.option relax; call %@plt' '' riscv64-linux-gnu-ld
stubs s390x-bfd s390x-linux 'brasl 14, %@PLT' '' s390x-linux-gnu-ld
stubs ppc64le-bfd powerpc64le-linux 'bl %; nop' '.abiversion 2' powerpc64le-linux-gnu-ld
stubs ppc64le-lld powerpc64le-linux 'bl %; nop' '.abiversion 2\nld 3, v@got(2)' "${lld[@]}"

# The tests know these files' addresses from their sources, with .text at 0x400.
at_400=("${small[@]}" -Ttext=0x400)

assemble x86_64-linux <"$here/labels.s"
ld "${at_400[@]}" -shared --discard-none a.o -o elf/labels.so
strip elf/labels.so -o elf/stripped.so
objcopy --only-keep-debug elf/labels.so mini
xz mini
objcopy --add-section .gnu_debugdata=mini.xz elf/stripped.so elf/mini.so

assemble armv7-linux <<'S'
.thumb
.globl a, b
.thumb_func
a: nop; bx lr
.size a, 4
.thumb_func
b: nop; bx lr
.size b, 4
S
"${lld[@]}" "${at_400[@]}" -shared a.o -o elf/thumb.so

assemble powerpc64-linux <<'S'
.section .opd,"aw"
.balign 8
.globl fn
.type fn,@function
fn: .quad .Lfn, 0, 0
.text
.Lfn: nop; nop; blr
.size fn, 12
S
"${lld[@]}" "${at_400[@]}" --image-base=0 -e fn a.o -o opd
cp opd elf/opd
llvm-objcopy --only-keep-debug opd elf/opd.debug
llvm-objcopy --strip-all opd elf/opd.stripped

assemble x86_64-linux <<'S'
.macro function name, section, alignment, size
.section \section,"ax"
.balign \alignment
.type \name,@function
\name: .skip \size
.size \name, \size
.endm
function in_text, .text, 16, 0x21
function in_init, .init.text, 1, 0x100
function in_unlikely, .text.unlikely, 64, 0x10
function in_exit, .exit.text, 1, 0x8
function stubs, .plt, 1, 1
function after_stubs, .text.late, 1, 0x10
S
cp a.o elf/module.ko

chmod a-x elf/*
rm -rf "$here/elf"
cp -r elf "$here"
