# One pass over a few buffers: the only XOR loop for RISC-V. See kernel.rs for its parameters.
#
# t0 is dest, a0 to a7 the inputs, and t1 the length. Each turn takes as many bytes as eight
# registers hold, so any VLEN, length and alignment will do. v16-23 hold the sum, and v24-31 the
# latest input. A check stops at the first turn with bad bytes, and leaves their number.
.option push
.option arch, +v
2:
    vsetvli t2, t1, e8, m8, ta, ma
    vle8.v v16, (a0)
.irp n, 1, 2, 3, 4, 5, 6, 7
  .if \n < {inputs}
    vle8.v v24, (a\n)
    vxor.vv v16, v16, v24
  .endif
.endr
.if {is_check}
    vmsne.vi v24, v16, 0
    vcpop.m t3, v24
    bnez t3, 3f
.else
    vse8.v v16, (t0)
    add t0, t0, t2
.endif
.if {is_update}
    vse8.v v24, (a1)
.endif
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
  .if \n < {inputs}
    add a\n, a\n, t2
  .endif
.endr
    sub t1, t1, t2
    bnez t1, 2b
3:
.if {is_check}
    sd t3, (t0)
.endif
.option pop
