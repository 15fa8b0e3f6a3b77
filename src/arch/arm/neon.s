@ One pass over a few buffers: the only vector loop for 32-bit Arm, in A32 and Thumb-2 alike.
@
@     last = XOR of the inputs' last steps
@     while more than a step is left:  sum one step, and store it
@     store `last`, which may overlap the step before it
@
@ `last` is summed before anything is stored, because `out` may be an input. So the overlap gets the
@ same bytes twice. A check ORs its sums into `last` instead, and stores that residue at `out`. An
@ update is a whole number of steps, so nothing overlaps, and it reads each byte once.
@
@ neon.rs sets `input_count`, and the operation if it is not a plain fold: `is_check` or `is_update`.
@ r0 is `out`, r1 points to the list of inputs, and r2 is the length less one step. The length moves to
@ r12, and the inputs to r1 to r5, r8 and r10. r4 is then an update's data.
@ A step is 32 bytes. q8-9 hold the sum, q10-11 the latest input, and q12-13 `last`.
@ `vld1` and `vst1` of bytes need no alignment, even where alignment is checked.
@
@ Macros are shared by a whole object file, so each name has the crate's prefix. The compiler starts
@ each block with the target's own FPU again.
.fpu neon

@ Moves registers `a` and `b`: at pointer `p`, which advances, or with `at_end` set, at `p + r12`.
.macro raid_xor_move action, at_end, p, a, b
  .if \at_end
    add \p, \p, r12
    \action {{\a, \b}}, [\p]
    sub \p, \p, r12
  .else
    \action {{\a, \b}}, [\p]!
  .endif
.endm

@ XORs in the next `left` inputs. The last stays in q10-11.
.macro raid_xor_add_inputs at_end, a, b, left, p, more:vararg
  .if \left
    raid_xor_move vld1.8, \at_end, \p, q10, q11
    veor \a, \a, q10
    veor \b, \b, q11
    raid_xor_add_inputs \at_end, \a, \b, (\left-1), \more
  .endif
.endm

.macro raid_xor_sum at_end, a, b
    raid_xor_move vld1.8, \at_end, r1, \a, \b
    raid_xor_add_inputs \at_end, \a, \b, ({input_count}-1), r2, r3, r4, r5, r8, r10
.endm

    mov r12, r2
    ldm r1, {{r1-r5, r8, r10}}
    raid_xor_sum 1, q12, q13
.if {is_update}
    raid_xor_move vst1.8, 1, r4, q10, q11
.endif
    cmp r12, #0
    beq 3f
2:  @ The loop.
    raid_xor_sum 0, q8, q9
.if {is_check}
    vorr q12, q12, q8
    vorr q13, q13, q9
.else
    raid_xor_move vst1.8, 0, r0, q8, q9
.endif
.if {is_update}
    raid_xor_move vst1.8, 0, r4, q10, q11
.endif
    subs r12, r12, #32
    bhi 2b
3:  @ r12 now leads from each pointer back to the last step.
    raid_xor_move vst1.8, (1-{is_check}), r0, q12, q13

@ The next block in this object file defines them anew.
.irp name, move, add_inputs, sum
  .purgem raid_xor_\name
.endr
