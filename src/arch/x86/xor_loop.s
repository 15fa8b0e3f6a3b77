# One pass over a few buffers: the only XOR loop for x86. See kernel.rs for its parameters.
#
# A template supplies these, where `r` is a register from 0 to 9 and `at` is an address:
#
#   v_load r, at    v_store r, at    v_xor r, at    v_or r, s    v_clear r    v_finish
#   v_xor_two r, at, other     which leaves the vector from `at` in register 0
#   v_stream r, at             only if it streams
#
# Register 0 is theirs to use. Register 1 holds the last vector, and 2 and up the running sums.

# Applies `op` to `count` registers from `first`, at successive vectors from `at` and `other`.
.macro each op, first, count, at, other
  .irp r, 1, 2, 3, 4, 5, 6, 7, 8, 9
    .if \r >= \first && \r < \first + \count
      .ifb \other
        \op \r, \at+(\r-\first)*{width}
      .else
        \op \r, \at+(\r-\first)*{width}, \other+(\r-\first)*{width}
      .endif
    .endif
  .endr
.endm

# XORs in the next `left` pointers' vectors.
.macro xor_in first, count, offset, left, a, b, more:vararg
  .if {in_pairs} && \left >= 2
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

# An update's inputs are parity, data and new.
.macro update count, offset, parity, data, new, unused:vararg
    each v_load, 2, \count, \parity+\offset
    each update_vector, 2, \count, \new+\offset, \data+\offset
    each v_store, 2, \count, \parity+\offset
.endm

.macro update_vector r, new, data
    v_xor_two \r, \new, \data
    v_store 0, \data
.endm

.macro copy_last_vector parity, data, new, unused:vararg
    v_load 0, \new-{width}
    v_store 0, \data-{width}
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
  .if {op} == {UPDATE}
    update \count, \offset, \inputs
  .else
    sum 2, \count, \offset, \inputs
  .endif
  .if {op} == {FOLD}
    each v_store, 2, \count, \dest+\offset
  .elseif {op} == {STREAM}
    each v_stream, 2, \count, \dest+\offset
  .elseif {op} == {CHECK}
    .if \count == 8
      v_or 6, 7
      v_or 8, 9
      v_or 6, 8
      v_or 2, 6
    .endif
    .if \count >= 4
      v_or 4, 5
      v_or 2, 4
    .endif
    .if \count >= 2
      v_or 2, 3
    .endif
    v_or 1, 2
  .endif
.endm

# Every pointer is just past its buffer's end, and `i` is minus the length, which is at least one
# vector. A check's `dest` is room for one vector, which gets the OR of all sums.
#
# A ragged end is covered by one vector that overlaps the one before. It is summed before anything
# is stored, because `dest` may be an input, and stored last; the overlap gets the same bytes twice.
# A check stores nothing, and so just takes one more step.
.macro xor_pass i, dest, inputs:vararg
  .if {op} == {CHECK}
    v_clear 1
  .else
    test \i, {width}-1
    jnz 7f
  .endif
2:
    add \i, {stride}
    jg 4f
  .if {stride} == {width}
    .p2align 5
5:
  .endif
3:
  .irp group, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if \group*{group}*{width} < {stride}
      .if {prefetch} && (\group*{group}*{width}) % 64 == 0
        prefetch_all \i+{prefetch}+\group*{group}*{width}-{stride}, {inputs}, \inputs
      .endif
      step {group}, \i+\group*{group}*{width}-{stride}, \dest, \inputs
    .endif
  .endr
    add \i, {stride}
    jle 3b
    cmp \i, {stride}
    je 8f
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
    cmp \i, {width}
    je 8f
  .if {op} == {CHECK}
    xor \i, \i
    jmp 5b
  .else
    v_store 1, \dest-{width}
    .if {op} == {UPDATE}
      copy_last_vector \inputs
    .endif
    jmp 8f
7:
    sum 1, 1, 0-{width}, \inputs
    jmp 2b
  .endif
8:
  .if {op} == {CHECK}
    v_store 1, \dest
  .elseif {op} == {STREAM}
    sfence
  .endif
    v_finish
.endm

.macro forget_macros
  .irp name, v_load, v_store, v_xor, v_xor_two, v_or, v_clear, v_finish
    .purgem \name
  .endr
  .if {streamed} > 1
    .purgem v_stream
  .endif
  .irp name, each, xor_in, sum, update, update_vector, copy_last_vector, prefetch_all, step, xor_pass
    .purgem \name
  .endr
.endm
