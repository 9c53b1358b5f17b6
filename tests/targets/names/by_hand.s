# Code with missing sizes, missing unwind data, and unusual frames. It is never run.
	.text
	.globl _start, unsized, bare, other_base, realigned, frame_pointer_only, frees_array

_start:
	xor %ebp, %ebp
	call unsized
mark_startup:
	hlt

unsized:
	.cfi_startproc
	nop
mark_unsized:
	ret
	.cfi_endproc

	# A function whose symbol is gone.
	.cfi_startproc
	nop
	ret
	.cfi_endproc

bare:
	nop
	ret

	.type other_base, @function
other_base:
	.cfi_startproc
	lea 8(%rsp), %r10
	.cfi_def_cfa %r10, 0
	push %rbx
	.cfi_offset %rbx, -16
	.cfi_undefined %r12
mark_other_base:
	ret
	.cfi_endproc
	.size other_base, . - other_base

realigned:
	.cfi_startproc
	.cfi_escape 0x0f, 0x03, 0x76, 0x78, 0x06  # the frame address is stored at -8(%rbp)
	ret
	.cfi_endproc

frame_pointer_only:
	endbr64
mark_push:
	push %rbp
mark_move:
	mov %rsp, %rbp
mark_body:
	call bare
frees_array:
	mov %rbx, %rsp
	leave
mark_return:
	ret

	.section .note.GNU-stack, "", @progbits
