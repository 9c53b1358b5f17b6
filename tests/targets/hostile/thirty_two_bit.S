// A 32-bit program that needs no C library. It spins for a moment, then waits for standard input to close.
.text
.globl _start
_start:
  mov $200000000, %ecx
1:
  imul %eax, %eax
  dec %ecx
  jnz 1b
  mov $3, %eax  // read
  xor %ebx, %ebx
  mov %esp, %ecx
  mov $1, %edx
  int $0x80
  mov $1, %eax  // exit
  int $0x80
