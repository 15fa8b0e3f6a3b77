# One 16-byte stub for each vector, which pushes its number and calls Rust.

.text
.balign 16
.globl interrupt_stubs
interrupt_stubs:
.set vector, 0
.rept {vectors}
    push $vector
    jmp interrupt_entry
    .balign 16
    .set vector, vector + 1
.endr

interrupt_entry:
.if {long_mode}
    cmpq $0, stack_before_ring_3(%rip)
    jne back_from_ring_3
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp
    push %\register
  .endr
    lea 80(%rsp), %rdi
    mov %rdi, %rcx                      # UEFI's convention: the argument here,
    sub $32, %rsp                       # and 32 bytes for the callee
    call {interrupt}
    add $32, %rsp
  .irp register, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
  .endr
    add $8, %rsp
    iretq
.else
    pushal
    lea 32(%esp), %eax
    push %eax
    call {interrupt}
    pop %eax
    popal
    add $4, %esp
    iretl
.endif

.if {long_mode}
# Runs the code at rdi in ring 3, with the segments in rsi and rdx, and returns the vector of its
# first exception. The task-state segment at rcx gets the stack for that.
.globl run_in_ring_3
run_in_ring_3:
    mov %rsp, stack_before_ring_3(%rip)
    mov %rsp, 4(%rcx)
    push %rdx
    push $0                             # no stack
    push $0                             # flags, with interrupts off
    push %rsi
    push %rdi
    iretq

back_from_ring_3:
    pop %rax
    mov stack_before_ring_3(%rip), %rsp
    movq $0, stack_before_ring_3(%rip)
    ret

.data
stack_before_ring_3:
    .quad 0
.text
.endif
