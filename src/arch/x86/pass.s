# One pass over a few buffers: the only XOR loop for x86. See kernel.rs for its parameters.
#
# A template supplies these, where `r` is a register from 0 to 5 and `at` is an address:
#
#   v_load r, at    v_store r, at    v_xor r, at    v_or r, s    v_finish
#   v_xor_two r, at, other           (only if `ternary`)
#
# Register 0 is theirs to use. Register 1 holds the last vector, and 2 to 5 the running sums.

# Applies `op` to `count` registers from `first`, at successive vectors from `at` and `other`.
.macro each op, first, count, at, other
  .irp r, 1, 2, 3, 4, 5
    .if \r >= \first && \r < \first + \count
      .ifb \other
        \op \r, \at+(\r-\first)*{width}
      .else
        \op \r, \at+(\r-\first)*{width}, \other+(\r-\first)*{width}
      .endif
    .endif
  .endr
.endm

# XORs in the next `left` pointers' vectors, two at a time where the instruction set can.
.macro xor_in first, count, offset, left, a, b, more:vararg
  .if {ternary} && \left >= 2
    each v_xor_two, \first, \count, \a+\offset, \b+\offset
    xor_in \first, \count, \offset, (\left-2), \more
  .elseif \left >= 1
    each v_xor, \first, \count, \a+\offset
    xor_in \first, \count, \offset, (\left-1), \b, \more
  .endif
.endm

.macro sum first, count, offset, a, more:vararg
    each v_load, \first, \count, \a+\offset
    xor_in \first, \count, \offset, ({inputs}-1), \more
.endm

.macro copy_vector r, to, from
    v_load 0, \from
    v_store 0, \to
.endm

# Writes sums out. An update's inputs are parity, data and new.
.macro write first, count, offset, dest, parity, data, new, unused:vararg
  .if {is_update}
    each copy_vector, \first, \count, \data+\offset, \new+\offset
  .endif
    each v_store, \first, \count, \dest+\offset
.endm

.macro prefetch_all offset, left, a, more:vararg
  .if \left >= 1
    prefetchnta [\a+\offset]
    prefetch_all \offset, (\left-1), \more
  .endif
.endm

# Does the whole job for `count` vectors. A check ORs its sums into register 1, as a tree, to keep
# the chain between steps short.
.macro step count, offset, dest, inputs:vararg
    sum 2, \count, \offset, \inputs
  .if {is_check}
    .if \count == 4
      v_or 4, 5
      v_or 2, 4
    .endif
    .if \count >= 2
      v_or 2, 3
    .endif
    v_or 1, 2
  .else
    write 2, \count, \offset, \dest, \inputs
  .endif
.endm

# Every pointer is just past its buffer's end, and `i` is minus the length, which is at least one
# vector. A check's `dest` is the end of room for one vector, which is left zero if all sums were.
#
# A ragged end is covered by one vector that overlaps the one before. It is summed before anything
# is stored, because `dest` may be an input, and stored last; the overlap gets the same bytes twice.
.macro xor_pass i, dest, inputs:vararg
  .if {is_check} == 0
    test \i, {width}-1
    jz 2f
  .endif
    sum 1, 1, 0-{width}, \inputs
2:
    add \i, {stride}
    jg 4f
3:
  .irp group, 0, 1, 2, 3
    .if \group*{group}*{width} < {stride}
      .if {prefetch}
        prefetch_all \i+{prefetch}+\group*{group}*{width}-{stride}, {inputs}, \inputs
      .endif
      step {group}, \i+\group*{group}*{width}-{stride}, \dest, \inputs
    .endif
  .endr
    add \i, {stride}
    jle 3b
4:
  .if {stride} > {width}
    sub \i, {stride}-{width}
    jg 6f
5:
    step 1, \i-{width}, \dest, \inputs
    add \i, {width}
    jle 5b
6:
  .endif
  .if {is_check}
    v_store 1, \dest-{width}
  .else
    cmp \i, {width}
    je 7f
    write 1, 1, 0-{width}, \dest, \inputs
7:
  .endif
    v_finish
.endm
