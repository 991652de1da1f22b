# Each kind of symbol that competes for an address. The comments give the addresses.
	.text
	.globl section_start, exported, sizeless

	.type scheduler,@function
scheduler:			# 0x400
section_start:
	.skip 16
	.size scheduler, 16

	.type exported,@function
exported:			# 0x410
	.skip 4
.Llocal:
"$x":
	.skip 4
inner_label:			# 0x418
	.skip 8
	.size exported, 16
	.skip 16		# 0x420, in no function

	.type sizeless,@function
sizeless:			# 0x430
	.skip 16

	.type outer,@function
outer:				# 0x440
	.skip 4
	.type nested,@function
nested:				# 0x444
	.skip 4
	.size nested, 4
	.skip 8
	.size outer, 16

last:				# 0x450
	.skip 16

	.section .other,"ax"
	.skip 16		# 0x460
