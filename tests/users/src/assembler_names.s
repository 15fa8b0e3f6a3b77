/* Names that a kernel might well give to its own assembler macros and symbols. */
.macro define name
    .macro \name arguments:vararg
        .error "the library used a kernel's macro"
    .endm
.endm

.irp name, step, sum, each, update, combine, copy, load, store, save, restore, pass, loop_body
    define \name
.endr
.irp name, xor_in, xor_pass, xor_loop, prefetch_all, forget_macros, update_vector
    define \name
.endr
.irp name, v_load, v_store, v_stream, v_xor, v_xor_two, v_or, v_clear, v_finish
    define \name
.endr

/* A label cannot be defined again, nor set. */
.pushsection .rodata
.irp name, step, sum, count, offset, left, i, n, WIDTH, STEP, OP, N, done, tail, .Lloop, .Ldone
\name:
.endr
.popsection
