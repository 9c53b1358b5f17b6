# Functions that end in every way. A label that starts with at_ marks what is to be found.
        .text
        .macro function name
        .type \name, @function
\name:  .cfi_startproc
        .endm
        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

        .globl _start
function _start
        call branches
at_site_1:
        .byte 0x48, 0xb8, 0xe8          # a movabs whose constant looks like a call of branches
        .long branches - (. + 4)
        .byte 0, 0, 0
        call branches
at_site_2:
        hlt
end _start

function branches
        endbr64
        test %edi, %edi
at_jump_1:
        jz spins
        push %rbx
        .cfi_def_cfa_offset 16
        js branches.cold
        notrack jmp *%rax               # a switch, since the frame is still there
        pop %rbx
        .cfi_def_cfa_offset 8
        jc 1f
at_return_1:
        rep ret
1:
at_jump_2:
        jmp *%rsi
end branches

function branches.cold
        .cfi_def_cfa_offset 16
        pop %rbx
        .cfi_def_cfa_offset 8
at_return_2:
        ret
end branches.cold

function spins
        dec %edi
        jnz spins
        ret
end spins

function holds_data
        jmp 1f
        .byte 0xb0
1:      nop
        ret
end holds_data

function spins.constprop.0
        ret
end spins.constprop.0

function spins.part.0
        ret
end spins.part.0

function _ZN4Game4tickEv
        ret
end _ZN4Game4tickEv

function _ZNK4Game4tickEi
        ret
end _ZNK4Game4tickEi

function _ZN4GameclEv
        ret
end _ZN4GameclEv
