/* The few functions of libc that paths.c calls, so that its static builds hold only this project's code.
 *
 * A signal handler returns through a trampoline in this file, never through the vdso. Each is described as
 * the usual one of its architecture is: by expressions on x86 and ppc64le, and by nothing elsewhere.
 */
#include <asm/unistd.h>
#include <stddef.h>

enum { SA_SIGINFO = 4, SA_RESTORER = 0x04000000 };

int main(int argc, char **argv);
long system_call(long a, long b, long c, long d, long e, long f, long number);
void signal_return(void);
void signal_entry(int);

void (*signal_handler)(int);

#define TEXT(x) #x
#define NUMBER(x) TEXT(x)
#define SIGRETURN NUMBER(__NR_rt_sigreturn)

__asm__(".text\n"
	".macro begin name\n .balign 4\n .globl \\name\n .type \\name, %function\n \\name:\n .endm\n"
	".macro end name\n .size \\name, . - \\name\n .endm\n"
	/* DW_CFA_def_cfa_expression: the CFA is stored at an offset from the stack pointer. */
	".macro cfa_at sp, at\n .cfi_escape 0x0f, 4, 0x70 + \\sp, (\\at) & 127 | 128, (\\at) >> 7, 0x06\n .endm\n"
	/* DW_CFA_expression: so is a register. */
	".macro saved_at reg, sp, at\n .cfi_escape 0x10, \\reg, 3, 0x70 + \\sp, (\\at) & 127 | 128, (\\at) >> 7\n .endm\n"

#if defined __x86_64__
	"begin _start\n .cfi_startproc\n .cfi_undefined rip\n call start\n hlt\n .cfi_endproc\n end _start\n"

	"begin system_call\n .cfi_startproc\n"
	"mov %rcx, %r10\n mov 8(%rsp), %rax\n syscall\n ret\n"
	".cfi_endproc\n end system_call\n"

	".cfi_startproc simple\n .cfi_signal_frame\n"
	"cfa_at 7, 160\n saved_at 7, 7, 160\n saved_at 6, 7, 120\n saved_at 3, 7, 128\n saved_at 16, 7, 168\n"
	"nop\n begin signal_return\n mov $" SIGRETURN ", %eax\n syscall\n"
	".cfi_endproc\n end signal_return\n"

#elif defined __i386__
	"begin _start\n .cfi_startproc\n .cfi_undefined eip\n call start\n hlt\n .cfi_endproc\n end _start\n"

	"begin system_call\n .cfi_startproc\n"
	".irp reg, ebx, esi, edi, ebp\n push %\\reg\n .cfi_adjust_cfa_offset 4\n .cfi_rel_offset \\reg, 0\n .endr\n"
	"mov 20(%esp), %ebx\n mov 24(%esp), %ecx\n mov 28(%esp), %edx\n mov 32(%esp), %esi\n"
	"mov 36(%esp), %edi\n mov 40(%esp), %ebp\n mov 44(%esp), %eax\n int $0x80\n"
	".irp reg, ebp, edi, esi, ebx\n pop %\\reg\n .cfi_adjust_cfa_offset -4\n .cfi_restore \\reg\n .endr\n"
	"ret\n .cfi_endproc\n end system_call\n"

	".cfi_startproc simple\n .cfi_signal_frame\n"
	"cfa_at 4, 188\n saved_at 7, 4, 176\n saved_at 6, 4, 180\n saved_at 5, 4, 184\n saved_at 3, 4, 192\n"
	"saved_at 8, 4, 216\n"
	"nop\n begin signal_return\n mov $" SIGRETURN ", %eax\n int $0x80\n"
	".cfi_endproc\n end signal_return\n"

#elif defined __aarch64__
	"begin _start\n .cfi_startproc\n .cfi_undefined x30\n"
	"mov x29, #0\n mov x30, #0\n bl start\n brk #0\n"
	".cfi_endproc\n end _start\n"

	"begin system_call\n .cfi_startproc\n mov x8, x6\n svc #0\n ret\n .cfi_endproc\n end system_call\n"

	"nop\n begin signal_return\n mov x8, #" SIGRETURN "\n svc #0\n end signal_return\n"

#elif defined __riscv
	"begin _start\n .cfi_startproc\n .cfi_undefined ra\n call start\n ebreak\n .cfi_endproc\n end _start\n"

	"begin system_call\n .cfi_startproc\n mv a7, a6\n ecall\n ret\n .cfi_endproc\n end system_call\n"

	/* The kernel has no SA_RESTORER here, so the handler's return address is replaced. */
	"begin signal_entry\n lla ra, signal_return\n ld t1, signal_handler\n jr t1\n end signal_entry\n"

	"nop\n begin signal_return\n li a7, " SIGRETURN "\n ecall\n end signal_return\n"

#elif defined __s390x__
	"begin _start\n .cfi_startproc\n .cfi_undefined %r14\n"
	"aghi %r15, -160\n brasl %r14, start\n .word 0\n"
	".cfi_endproc\n end _start\n"

	/* Of the calls made here, none takes a sixth argument. */
	"begin system_call\n .cfi_startproc\n lg %r1, 168(%r15)\n svc 0\n br %r14\n .cfi_endproc\n end system_call\n"

	"nopr\n begin signal_return\n svc " SIGRETURN "\n end signal_return\n"

#elif defined __powerpc64__
	"begin _start\n .cfi_startproc\n .cfi_undefined 65\n"
	"lis 2, .TOC.@ha\n addi 2, 2, .TOC.@l\n li 0, 0\n stdu 0, -128(1)\n bl start\n nop\n trap\n"
	".cfi_endproc\n end _start\n"

	"begin system_call\n .cfi_startproc\n mr 0, 9\n sc\n blr\n .cfi_endproc\n end system_call\n"

	/* The kernel ignores SA_RESTORER here, so this calls the handler and never returns to the vdso. */
	"begin signal_entry\n .cfi_startproc simple\n .cfi_signal_frame\n .cfi_return_column 67\n"
	"cfa_at 1, 368\n saved_at 31, 1, 608\n saved_at 67, 1, 616\n saved_at 65, 1, 648\n"
	"lis 12, signal_handler@ha\n ld 12, signal_handler@l(12)\n mtctr 12\n bctrl\n"
	"addi 1, 1, 128\n li 0, " SIGRETURN "\n sc\n"
	".cfi_endproc\n end signal_entry\n"
#endif
);

void *mmap(void *address, size_t size, int protection, int flags, int fd, long offset) {
#if defined __s390x__
	long arguments[] = {(long)address, size, protection, flags, fd, offset};
	return (void *)system_call((long)arguments, 0, 0, 0, 0, 0, __NR_mmap);
#elif defined __i386__
	return (void *)system_call((long)address, size, protection, flags, fd, offset, __NR_mmap2);
#else
	return (void *)system_call((long)address, size, protection, flags, fd, offset, __NR_mmap);
#endif
}

int madvise(void *address, size_t size, int advice) {
	return system_call((long)address, size, advice, 0, 0, 0, __NR_madvise);
}

void *signal(int number, void (*handler)(int)) {
	signal_handler = handler;
#if defined __riscv || defined __powerpc64__
	long action[5] = {(long)signal_entry, SA_SIGINFO};
#else
	long action[5] = {(long)handler, SA_SIGINFO | SA_RESTORER, (long)signal_return};
#endif
	long mask_size = 8;
	system_call(number, (long)action, 0, mask_size, 0, 0, __NR_rt_sigaction);
	return NULL;
}

int raise(int number) {
	long pid = system_call(0, 0, 0, 0, 0, 0, __NR_getpid);
	return system_call(pid, number, 0, 0, 0, 0, __NR_kill);
}

/* paths.c searches one element. */
void *bsearch(const void *key, void *first, size_t count, size_t size, int (*compare)(const void *, const void *)) {
	return compare(key, first) == 0 ? first : NULL;
}

long atol(const char *digits) {
	long value = 0;
	while (*digits)
		value = value * 10 + *digits++ - '0';
	return value;
}

void start(void) {
	char *argv[] = {"paths", "100", NULL};
	system_call(main(2, argv), 0, 0, 0, 0, 0, __NR_exit);
}
