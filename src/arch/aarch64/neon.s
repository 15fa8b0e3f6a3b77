// One pass over a few buffers: the only XOR loop for AArch64.
//
//     last = XOR of the inputs' last steps
//     while more than a step is left:  sum one step, and store it
//     store `last`, which may overlap the step before it
//
// `last` is summed before anything is stored, because `out` may be an input. So the overlap gets the
// same bytes twice. A check ORs its sums into `last` instead, and stores that residue at `out`. An
// update is a whole number of steps, so nothing overlaps, and it reads each byte once.
//
// neon.rs sets these parameters:
//
//   input_count           how many buffers are summed
//   is_check, is_update   the operation, if it is not a plain fold
//   ternary               whether to use `eor3`
//   step                  bytes in a step: 64 in four registers, or 16 in one
//   input, last           the first register for an input, and for `last`. The sum is in v16 and up.
//
// x0 is `out`, x1 to x8 the inputs, x9 an update's data, and x10 the length less one step.
// `ld1` and `st1` of bytes need no alignment, even where alignment is checked.
// Macros are shared by a whole object file, so each name has the crate's prefix.
.arch_extension simd
.if {ternary}
.arch_extension sha3
.endif

// Moves registers `a` to `d`: at pointer `p`, which advances, or with `at_end` set, at `p + x10`.
.macro raid_xor_move action, at_end, p, a, d
  .if \at_end
    add x11, \p, x10
  .endif
  .if \at_end && {step} == 16
    \action {{v\a\().16b}}, [x11]
  .elseif \at_end
    \action {{v\a\().16b-v\d\().16b}}, [x11]
  .elseif {step} == 16
    \action {{v\a\().16b}}, [\p], #16
  .else
    \action {{v\a\().16b-v\d\().16b}}, [\p], #64
  .endif
.endm

// Registers `a` to `d` become `action` of themselves and `w` to `z`.
.macro raid_xor_combine action, a, b, c, d, w, x, y, z
    \action v\a\().16b, v\a\().16b, v\w\().16b
  .if {step} == 64
    \action v\b\().16b, v\b\().16b, v\x\().16b
    \action v\c\().16b, v\c\().16b, v\y\().16b
    \action v\d\().16b, v\d\().16b, v\z\().16b
  .endif
.endm

// XORs in the next `left` inputs, two at a time with `eor3`. The last stays in the input registers.
.macro raid_xor_add_inputs at_end, a, b, c, d, left, p, q, more:vararg
  .if {ternary} && \left >= 2
    raid_xor_move ld1, \at_end, \p, 24, 27
    raid_xor_move ld1, \at_end, \q, 20, 23
    eor3 v\a\().16b, v\a\().16b, v20.16b, v24.16b
    eor3 v\b\().16b, v\b\().16b, v21.16b, v25.16b
    eor3 v\c\().16b, v\c\().16b, v22.16b, v26.16b
    eor3 v\d\().16b, v\d\().16b, v23.16b, v27.16b
    raid_xor_add_inputs \at_end, \a, \b, \c, \d, (\left-2), \more
  .elseif \left >= 1
    raid_xor_move ld1, \at_end, \p, {input}, 23
    raid_xor_combine eor, \a, \b, \c, \d, {input}, 21, 22, 23
    raid_xor_add_inputs \at_end, \a, \b, \c, \d, (\left-1), \q, \more
  .endif
.endm

.macro raid_xor_sum at_end, a, b, c, d
    raid_xor_move ld1, \at_end, x1, \a, \d
    raid_xor_add_inputs \at_end, \a, \b, \c, \d, ({input_count}-1), x2, x3, x4, x5, x6, x7, x8
.endm

    raid_xor_sum 1, {last}, 29, 30, 31
.if {is_update}
    raid_xor_move st1, 1, x9, {input}, 23
.endif
    cbz x10, 3f
2:  // The loop.
    raid_xor_sum 0, 16, 17, 18, 19
.if {is_check}
    raid_xor_combine orr, {last}, 29, 30, 31, 16, 17, 18, 19
.else
    raid_xor_move st1, 0, x0, 16, 19
.endif
.if {is_update}
    raid_xor_move st1, 0, x9, {input}, 23
.endif
    subs x10, x10, #{step}
    b.gt 2b
3:  // x10 now leads from each pointer back to the last step.
    raid_xor_move st1, (1-{is_check}), x0, {last}, 31

// The next block in this object file defines them anew.
.irp name, move, combine, add_inputs, sum
  .purgem raid_xor_\name
.endr
