# RAID 6's loop for RISC-V. raid6/recipe.rs explains the walk, and the steps after it.
#
#     while bytes are left:  walk the list for as many as two registers hold, and follow the recipe
#
# raid6.rs sets a flag for each step of the recipe, and puts the Job's fields in registers. {STREAMS}
# is never set. t0 is the offset in each buffer. It runs up to `end`, and stops short only where a test
# fails. t1 is the bytes in this turn, t2 a place in the list, and t3 an address.
#
# Registers go in pairs. v16 holds p, v18 q, and v20 and v22 are scratch. v24 and v26 hold the tables of
# p's factor, and v28 and v30 those of q's. Nothing is masked, as no guard saves v0.
# Macros are shared by a whole object file, so each name has the crate's prefix.
.option push
.option arch, +v

.macro raid_xor_move action, vector, buffer
    add t3, \buffer, t0
    \action \vector, (t3)
.endm

.macro raid_xor_add_stored has_step, sum, buffer
  .if \has_step
    raid_xor_move vle8.v, v20, \buffer
    vxor.vv \sum, \sum, v20
  .endif
.endm

.macro raid_xor_load_tables has_step, low, high, tables
  .if \has_step
    vsetivli zero, 16, e8, m1, ta, ma
    vle8.v \low, (\tables)
    addi t3, \tables, 16
    vle8.v \high, (t3)
  .endif
.endm

    raid_xor_load_tables {P_INTO_Q}, v24, v26, {p_tables}
    raid_xor_load_tables {SCALES_Q}, v28, v30, {q_tables}
2:  # The next turn.
    sub t1, {end}, t0
    vsetvli t1, t1, e8, m2, ta, ma
    mv t2, {list_end}
.if {SKIPS_LOST} || !{SUMS_Q}
    vmv.v.i v18, 0
.endif
.if {SKIPS_LOST}
    vmv.v.i v16, 0
.else
    addi t2, t2, -8
    ld t3, (t2)
    raid_xor_move vle8.v, v16, t3
  .if {SUMS_Q}
    vmv.v.v v18, v16
  .endif
    beq t2, {list_start}, 5f
.endif
3:  # The next buffer down.
    addi t2, t2, -8
.if {SUMS_Q}
    vsra.vi v22, v18, 7
    vadd.vv v18, v18, v18
    vand.vx v22, v22, {reduction}
    vxor.vv v18, v18, v22
.endif
.if {SKIPS_LOST}
    beq t2, {first_lost}, 4f
    beq t2, {second_lost}, 4f
.endif
    ld t3, (t2)
    raid_xor_add_stored 1, v16, t3
.if {SUMS_Q}
    vxor.vv v18, v18, v20
.endif
4:  bne t2, {list_start}, 3b
5:  # The walk is done.
    raid_xor_add_stored {ADDS_P}, v16, {stored_p}
    raid_xor_add_stored {ADDS_Q}, v18, {stored_q}
    # To multiply is to look each nibble up in a table of 16 products.
.if {SCALES_Q}
    vsrl.vi v20, v18, 4
    vrgather.vv v22, v30, v20
    vand.vi v20, v18, 15
    vrgather.vv v18, v28, v20
    vxor.vv v18, v18, v22
.endif
.if {P_INTO_Q}
    vsrl.vi v20, v16, 4
    vrgather.vv v22, v26, v20
    vxor.vv v18, v18, v22
    vand.vi v20, v16, 15
    vrgather.vv v22, v24, v20
    vxor.vv v18, v18, v22
.endif
.if {Q_INTO_P}
    vxor.vv v16, v16, v18
.endif
    raid_xor_add_stored {ADDS_P_LAST}, v16, {stored_p}
    raid_xor_add_stored {ADDS_Q_LAST}, v18, {stored_q}
.if {WRITES_P}
    raid_xor_move vse8.v, v16, {out_p}
.endif
.if {WRITES_Q}
    raid_xor_move vse8.v, v18, {out_q}
.endif
.if {TESTS_P}
    vor.vv v18, v18, v16
.endif
.if {TESTS_Q}
    vmsne.vi v20, v18, 0
    vcpop.m t3, v20
    bnez t3, 6f
.endif
    add t0, t0, t1
    bne t0, {end}, 2b
6:  # Done.

# The next block in this object file defines them anew.
.irp name, move, add_stored, load_tables
  .purgem raid_xor_\name
.endr
.option pop
