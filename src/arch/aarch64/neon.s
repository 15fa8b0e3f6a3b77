// One pass over a few buffers: the only XOR loop for AArch64. See kernel.rs for its parameters.
//
// A step is four vectors. v16-19 hold the running sums, v20-27 two inputs, and v28-31 the last 64
// bytes' sums. `ld1` and `st1` of bytes need no alignment, even where alignment is checked.
.arch_extension simd
.if {ternary}
.arch_extension sha3
.endif

// Moves four registers: at pointer `p`, which advances, or with `edge` set, at `p + x10`.
.macro move op, edge, p, a, b, c, d
  .if \edge
    add x11, \p, x10
    \op {{v\a\().16b-v\d\().16b}}, [x11]
  .else
    \op {{v\a\().16b-v\d\().16b}}, [\p], #64
  .endif
.endm

// Registers `a` to `d` become `op` of themselves and `w` to `z`.
.macro combine op, a, b, c, d, w, x, y, z
    \op v\a\().16b, v\a\().16b, v\w\().16b
    \op v\b\().16b, v\b\().16b, v\x\().16b
    \op v\c\().16b, v\c\().16b, v\y\().16b
    \op v\d\().16b, v\d\().16b, v\z\().16b
.endm

// XORs in the next `left` inputs, two at a time with `eor3`. The last ends up in v20-23.
.macro xor_in edge, a, b, c, d, left, p, q, more:vararg
  .if {ternary} && \left >= 2
    move ld1, \edge, \p, 24, 25, 26, 27
    move ld1, \edge, \q, 20, 21, 22, 23
    eor3 v\a\().16b, v\a\().16b, v20.16b, v24.16b
    eor3 v\b\().16b, v\b\().16b, v21.16b, v25.16b
    eor3 v\c\().16b, v\c\().16b, v22.16b, v26.16b
    eor3 v\d\().16b, v\d\().16b, v23.16b, v27.16b
    xor_in \edge, \a, \b, \c, \d, (\left-2), \more
  .elseif \left >= 1
    move ld1, \edge, \p, 20, 21, 22, 23
    combine eor, \a, \b, \c, \d, 20, 21, 22, 23
    xor_in \edge, \a, \b, \c, \d, (\left-1), \q, \more
  .endif
.endm

.macro sum edge, a, b, c, d
    move ld1, \edge, x1, \a, \b, \c, \d
    xor_in \edge, \a, \b, \c, \d, ({inputs}-1), x2, x3, x4, x5, x6, x7, x8
.endm

// x0 is dest, x1 to x8 the inputs, x9 an update's data, and x10 the length less 64.
//
// The last 64 bytes may overlap the step before. They are summed before anything is stored,
// because dest may be an input, and stored last; the overlap gets the same bytes twice.
    sum 1, 28, 29, 30, 31
    cbz x10, 3f
2:
    sum 0, 16, 17, 18, 19
.if {is_check}
    combine orr, 28, 29, 30, 31, 16, 17, 18, 19
.else
    move st1, 0, x0, 16, 17, 18, 19
.endif
.if {is_update}
    move st1, 0, x9, 20, 21, 22, 23
.endif
    subs x10, x10, #64
    b.gt 2b
3:
// x10 now leads from each pointer back to the last 64 bytes.
.if {is_check}
    move st1, 0, x0, 28, 29, 30, 31
.else
    move st1, 1, x0, 28, 29, 30, 31
.endif
.if {is_update}
    move ld1, 1, x3, 20, 21, 22, 23
    move st1, 1, x9, 20, 21, 22, 23
.endif

// The next block in this object file defines them anew.
.irp name, move, combine, xor_in, sum
  .purgem \name
.endr
