# A check of any number of buffers, with its sums in registers.
#
#     while bytes are left:  XOR as many as a group holds together from every buffer, and test them
#
# It stops at the first turn with bad bytes, and stores their number at a0. The addresses are at a1
# and on, a3 bytes apart, before a2. a4 is the offset in each buffer, a5 the bytes left, and a6 the
# `vtype`. The group at v16 holds the sum, and that at v24 the latest input.
.option push
.option arch, +v
2:  # The next turn.
    vsetvl t0, a5, a6
    vxor.vv v16, v16, v16
    mv t1, a1
3:  # The next buffer.
    ld t2, (t1)
    add t1, t1, a3
    add t2, t2, a4
    vle8.v v24, (t2)
    vxor.vv v16, v16, v24
    bne t1, a2, 3b
    vmsne.vi v24, v16, 0
    vcpop.m t3, v24
    bnez t3, 4f
    add a4, a4, t0
    sub a5, a5, t0
    bnez a5, 2b
4:  # Done.
    sd t3, (a0)
.option pop
