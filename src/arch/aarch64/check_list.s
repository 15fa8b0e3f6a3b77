// A check of any number of buffers, with its sums in registers.
//
//     for each step, the last of which may overlap the one before:
//         XOR it together from every buffer, and OR the sum into the residue
//
// The addresses are at `first` and on, `spacing` bytes apart, before `end`. `at` is the offset in
// each buffer, up to `last_step`. A step is 64 bytes, or 16 in only v16-18. The residue is in v16,
// the sum from v17, and an input in v18 or from v24.
.arch_extension simd

    movi v16.16b, #0
2:  // The next step.
    cmp {at}, {last_step}
    csel {at}, {at}, {last_step}, lo
    mov {entry}, {first}
.irp n, 17, 18, 19, 20
  .if \n == 17 || {step} == 64
    movi v\n\().16b, #0
  .endif
.endr
3:  // The next buffer.
    ldr {buffer}, [{entry}]
    add {entry}, {entry}, {spacing}
    add {buffer}, {buffer}, {at}
.if {step} == 16
    ld1 {{v18.16b}}, [{buffer}]
    eor v17.16b, v17.16b, v18.16b
.else
    ld1 {{v24.16b-v27.16b}}, [{buffer}]
    eor v17.16b, v17.16b, v24.16b
    eor v18.16b, v18.16b, v25.16b
    eor v19.16b, v19.16b, v26.16b
    eor v20.16b, v20.16b, v27.16b
.endif
    cmp {entry}, {end}
    b.ne 3b
.irp n, 17, 18, 19, 20
  .if \n == 17 || {step} == 64
    orr v16.16b, v16.16b, v\n\().16b
  .endif
.endr
    cmp {at}, {last_step}
    add {at}, {at}, #{step}
    b.ne 2b
    st1 {{v16.16b}}, [{residue}]
