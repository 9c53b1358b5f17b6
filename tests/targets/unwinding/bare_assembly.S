# Frames as people write them by hand, with no unwind data. Each function spins for a while.
	.text
	.macro function name
	.globl \name
	.type \name, @function
	.balign 16
\name:
	.endm
	.macro end name
	.size \name, . - \name
	.endm
	.macro spin
	mov $100000, %ecx
9:	dec %ecx
	jnz 9b
	.endm

function pushes
	push %rbx
	push %r12
	sub $40, %rsp
	spin
	add $40, %rsp
	pop %r12
	pop %rbx
	ret
end pushes

function uses_rbp_for_data
	push %rbp
	xor %ebp, %ebp
	spin
	pop %rbp
	ret
end uses_rbp_for_data

# It aligns the stack, and keeps the old stack pointer on it.
function realigns
	push %rbp
	mov %rsp, %rax
	and $-64, %rsp
	sub $128, %rsp
	mov %rax, 120(%rsp)
	xor %eax, %eax
	xor %ebp, %ebp
	spin
	mov 120(%rsp), %rsp
	pop %rbp
	ret
end realigns

function jumps_through_a_register
	push %rbx
	spin
	lea 1f(%rip), %rax
	jmp *%rax
1:	pop %rbx
	ret
end jumps_through_a_register

# The call is made with no frame, and so with a misaligned stack.
function calls_a_subroutine
	call subroutine
	ret
end calls_a_subroutine

function subroutine
	spin
	ret
end subroutine

# These two have unwind data, which keeps the frame address in a register that a callee may change.
function frame_in_scratch_register
	.cfi_startproc
	lea 8(%rsp), %r11
	.cfi_def_cfa %r11, 0
	and $-256, %rsp
	call described_subroutine
	lea -8(%r11), %rsp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
end frame_in_scratch_register

function described_subroutine
	.cfi_startproc
	spin
	ret
	.cfi_endproc
end described_subroutine

# Its unwind data says nothing of the push.
function half_described
	.cfi_startproc
	push %rbx
	spin
	pop %rbx
	ret
	.cfi_endproc
end half_described

# No instruction shows how large this frame is.
function hides_its_frame
	mov $24, %edx
	sub %rdx, %rsp
	spin
	add %rdx, %rsp
	ret
end hides_its_frame

	.section .note.GNU-stack, "", @progbits
