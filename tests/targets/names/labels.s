# Functions without sizes or unwind data, whose labels are symbols too. It is never run.
	.text
	.globl _start, blend
_start:
	call blend
	hlt

	.type blend, @function
blend:
	mov $9, %ecx
next_row:
mark_fallen_into:
	call second_entry
	jz finish
	jmp next_row
	.p2align 4
finish:
mark_jumped_to:
	jmp *%rax
blend.from_table:
mark_dotted:
	ret

	.p2align 4
helper:
	dec %ecx
helper_loop:
mark_in_helper:
	jnz helper
second_entry:
mark_second_entry:
	ret

	.section .note.GNU-stack, "", @progbits
