@ A check of any number of buffers, with its sums in registers.
@
@     for each step, the last of which may overlap the one before:
@         XOR it together from every buffer, and OR the sum into the residue
@
@ The addresses are at `first` and on, `spacing` bytes apart, before `end`. `at` is the offset in
@ each buffer, up to `last_step`. A step is 32 bytes. q8-9 hold the sum, q10-11 an input, and q12
@ the residue.
.fpu neon

    vmov.i8 q12, #0
2:  @ The next step.
    cmp {at}, {last_step}
    it hi
    movhi {at}, {last_step}
    mov {entry}, {first}
    vmov.i8 q8, #0
    vmov.i8 q9, #0
3:  @ The next buffer.
    ldr {buffer}, [{entry}]
    add {entry}, {entry}, {spacing}
    add {buffer}, {buffer}, {at}
    vld1.8 {{q10, q11}}, [{buffer}]
    veor q8, q8, q10
    veor q9, q9, q11
    cmp {entry}, {end}
    bne 3b
    vorr q12, q12, q8
    vorr q12, q12, q9
    cmp {at}, {last_step}
    add {at}, {at}, #32
    bne 2b
    vst1.8 {{q12}}, [{residue}]
