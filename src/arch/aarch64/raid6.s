// RAID 6's loop for AArch64. raid6/recipe.rs explains the walk, and the steps after it.
//
//     while bytes are left:  walk the list for 64 of them, and follow the recipe
//
// raid6.rs sets a flag for each step of the recipe, and puts the Job's fields in registers. {STREAMS}
// is never set. `at` runs up to `end`, and stops short only where a test fails.
//
// v16-19 hold p, v20-23 q, and v24-27 are scratch. v28 is the reduction, v29 masks a low nibble, and
// v30-31 hold a factor's tables. `ld1` and `st1` of bytes need no alignment.
// Macros are shared by a whole object file, so each name has the crate's prefix.
.arch_extension simd

// Runs `action` for each vector of a step, with its registers for p, q and scratch.
.macro raid_xor_each action
    \action v16.16b, v20.16b, v24.16b
    \action v17.16b, v21.16b, v25.16b
    \action v18.16b, v22.16b, v26.16b
    \action v19.16b, v23.16b, v27.16b
.endm

// Loads or stores the step of `buffer` in registers `first` to `last`.
.macro raid_xor_move action, first, last, buffer
    add {ptr}, \buffer, {at}
    \action {{v\first\().16b-v\last\().16b}}, [{ptr}]
.endm

.macro raid_xor_clear_p p, q, t
    movi \p, #0
.endm

.macro raid_xor_clear_q p, q, t
    movi \q, #0
.endm

.macro raid_xor_copy_p_to_q p, q, t
    mov \q, \p
.endm

.macro raid_xor_double p, q, t
    cmlt \t, \q, #0
    add \q, \q, \q
    and \t, \t, v28.16b
    eor \q, \q, \t
.endm

.macro raid_xor_add_to_p p, q, t
    eor \p, \p, \t
.endm

.macro raid_xor_add_to_q p, q, t
    eor \q, \q, \t
.endm

.macro raid_xor_add_q_to_p p, q, t
    eor \p, \p, \q
.endm

// q *= the factor, by looking each nibble up in a table of 16 products.
.macro raid_xor_scale p, q, t
    ushr \t, \q, #4
    and \q, \q, v29.16b
    tbl \t, {{v31.16b}}, \t
    tbl \q, {{v30.16b}}, \q
    eor \q, \q, \t
.endm

// q += the factor * p
.macro raid_xor_mix p, q, t
    and \t, \p, v29.16b
    tbl \t, {{v30.16b}}, \t
    eor \q, \q, \t
    ushr \t, \p, #4
    tbl \t, {{v31.16b}}, \t
    eor \q, \q, \t
.endm

.macro raid_xor_or_p_into_q p, q, t
    orr \q, \q, \p
.endm

.macro raid_xor_add_stored has_step, buffer, action
  .if \has_step
    raid_xor_move ld1, 24, 27, \buffer
    raid_xor_each \action
  .endif
.endm

.macro raid_xor_multiply has_step, tables, action
  .if \has_step
    ld1 {{v30.16b-v31.16b}}, [\tables]
    raid_xor_each \action
  .endif
.endm

    movi v28.16b, #{REDUCTION}
    movi v29.16b, #0x0F
2:  // The next step.
    mov {entry}, {list_end}
.if {SKIPS_LOST} || !{SUMS_Q}
    raid_xor_each raid_xor_clear_q
.endif
.if {SKIPS_LOST}
    raid_xor_each raid_xor_clear_p
.else
    ldr {ptr}, [{entry}, #-8]!
    raid_xor_move ld1, 16, 19, {ptr}
  .if {SUMS_Q}
    raid_xor_each raid_xor_copy_p_to_q
  .endif
    cmp {entry}, {list_start}
    b.eq 5f
.endif
3:  // The next buffer down.
    ldr {ptr}, [{entry}, #-8]!
.if {SUMS_Q}
    raid_xor_each raid_xor_double
.endif
.if {SKIPS_LOST}
    cmp {entry}, {first_lost}
    ccmp {entry}, {second_lost}, #0b0100, ne
    b.eq 4f
.endif
    raid_xor_add_stored 1, {ptr}, raid_xor_add_to_p
.if {SUMS_Q}
    raid_xor_each raid_xor_add_to_q
.endif
4:  cmp {entry}, {list_start}
    b.ne 3b
5:  // The walk is done.
    raid_xor_add_stored {ADDS_P}, {stored_p}, raid_xor_add_to_p
    raid_xor_add_stored {ADDS_Q}, {stored_q}, raid_xor_add_to_q
    raid_xor_multiply {SCALES_Q}, {q_tables}, raid_xor_scale
    raid_xor_multiply {P_INTO_Q}, {p_tables}, raid_xor_mix
.if {Q_INTO_P}
    raid_xor_each raid_xor_add_q_to_p
.endif
    raid_xor_add_stored {ADDS_P_LAST}, {stored_p}, raid_xor_add_to_p
    raid_xor_add_stored {ADDS_Q_LAST}, {stored_q}, raid_xor_add_to_q
.if {WRITES_P}
    raid_xor_move st1, 16, 19, {out_p}
.endif
.if {WRITES_Q}
    raid_xor_move st1, 20, 23, {out_q}
.endif
.if {TESTS_P}
    raid_xor_each raid_xor_or_p_into_q
.endif
.if {TESTS_Q}
    orr v20.16b, v20.16b, v21.16b
    orr v22.16b, v22.16b, v23.16b
    orr v20.16b, v20.16b, v22.16b
    umaxp v20.4s, v20.4s, v20.4s
    umov {ptr}, v20.d[0]
    cbnz {ptr}, 6f
.endif
    add {at}, {at}, #64
    cmp {at}, {end}
    b.ne 2b
6:  // Done.

// The next block in this object file defines them anew.
.irp name, each, move, clear_p, clear_q, copy_p_to_q, double, add_to_p, add_to_q, add_q_to_p, scale, mix, or_p_into_q, add_stored, multiply
  .purgem raid_xor_\name
.endr
