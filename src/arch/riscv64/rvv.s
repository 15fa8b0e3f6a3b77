# One pass over a few buffers: the only XOR loop for RISC-V.
#
#     while bytes are left:  sum as many as a group of registers holds, and store them
#
# So any VLEN, length and alignment will do. A check stops at the first turn with bad bytes, and
# stores their number at `out` itself.
#
# rvv.rs sets `input_count`, and the operation if it is not a plain fold: `is_check` or `is_update`.
# t0 is `out`, a0 to a7 the inputs, t1 the length, and t4 the `vtype`. The group at v16 holds the
# sum, and that at v24 the latest input.
.option push
.option arch, +v
2:  # The loop.
    vsetvl t2, t1, t4
    vle8.v v16, (a0)
.irp n, 1, 2, 3, 4, 5, 6, 7
  .if \n < {input_count}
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
  .if \n < {input_count}
    add a\n, a\n, t2
  .endif
.endr
    sub t1, t1, t2
    bnez t1, 2b
3:  # Done.
.if {is_check}
    sd t3, (t0)
.endif
.option pop
