# Stands for a kernel or a module: the label that perf anchors the kernel on, and one function.
	.text
	.globl _text
_text:
	.skip 64

	.type second, @function
second:
	.skip 64
	.size second, 64
