# RAID 6's loop for x86, at every width. raid6/recipe.rs explains the walk, and the steps after it.
#
#     while `abreast` vectors are left:  walk the list for that many, and follow the recipe
#     then the same, one vector at a time, unless a step is as long as that
#
# raid6.rs sets these parameters, and a flag for each step of the recipe:
#
#   vector     bytes in a register: 16, 32 or 64
#   abreast    vectors summed side by side
#   step       the length is a multiple of this
#   gfni       whether to multiply with GFNI, or else with shuffles
#   updates    whether the job is an update, whose list is always two buffers
#   preloads   whether the constants for `p_factor` stay in registers 0, 4 and 5 throughout
#
# `job` points to the Job, and `tables` to the constants for that way of multiplying. `at` runs up to
# `end`. It stops short only where a test fails.
#
# Each step needs six of the Job's addresses: the two ends of its list, and its four buffers. On x86-64
# those parameters are registers that hold them. 32-bit x86 has too few, so there they are offsets in
# the Job.
#
# Register 0 holds a constant, and register 1 is scratch. Each vector's p and q follow, from 2 on.
# Macros are shared by a whole object file, so each name has the crate's prefix.

# ---- Instructions, at each width ----

# d = a `op` b. At 16 bytes, d may be b only if it is a too.
.macro raid_xor_op op, d, a, b
  .if {vector} == 16
    .if \d != \a
      movdqa xmm\d, xmm\a
    .endif
    \op xmm\d, xmm\b
  .elseif {vector} == 32
    v\op ymm\d, ymm\a, ymm\b
  .else
    v\op\()q zmm2\d, zmm2\a, zmm2\b
  .endif
.endm

# The same, where the last operand is in memory. At 16 bytes it must be aligned.
.macro raid_xor_op_memory op, d, a, from
  .if {vector} == 16
    .if \d != \a
      movdqa xmm\d, xmm\a
    .endif
    \op xmm\d, [\from]
  .elseif {vector} == 32
    v\op ymm\d, ymm\a, [\from]
  .else
    v\op\()q zmm2\d, zmm2\a, [\from]
  .endif
.endm

.macro raid_xor_load r, from
  .if {vector} == 16
    movdqu xmm\r, [\from]
  .elseif {vector} == 32
    vmovdqu ymm\r, [\from]
  .else
    vmovdqu64 zmm2\r, [\from]
  .endif
.endm

.macro raid_xor_store r, to
  .if {vector} == 16
    movdqu [\to], xmm\r
  .elseif {vector} == 32 && {STREAMS}
    vmovntdq [\to], ymm\r
  .elseif {vector} == 32
    vmovdqu [\to], ymm\r
  .elseif {STREAMS}
    vmovntdq [\to], zmm2\r
  .else
    vmovdqu64 [\to], zmm2\r
  .endif
.endm

# r += a buffer's vector, which may be misaligned.
.macro raid_xor_add r, from
  .if {vector} == 16
    raid_xor_load 1, \from
    raid_xor_op pxor, \r, \r, 1
  .else
    raid_xor_op_memory pxor, \r, \r, \from
  .endif
.endm

# ---- Arithmetic ----

.if {gfni}

# Multiplying by a constant is linear, and so is one affine instruction with the constant's matrix.
.macro raid_xor_load_matrix factor
  .if {vector} == 32
    vpbroadcastq ymm0, qword ptr [{tables} + 8*\factor]
  .else
    vpbroadcastq zmm20, qword ptr [{tables} + 8*\factor]
  .endif
.endm

.macro raid_xor_multiply d, a
  .if {vector} == 32
    vgf2p8affineqb ymm\d, ymm\a, ymm0, 0
  .else
    vgf2p8affineqb zmm2\d, zmm2\a, zmm20, 0
  .endif
.endm

.endif

# Shuffles multiply by looking each nibble up in a table of 16 products. This sets register `r` to the
# table at `ptr` for the low nibbles (half 0) or the high ones, and then looks up `nibbles`.
.macro raid_xor_look_up r, half, nibbles, ptr
  .if {vector} == 16
    movdqa xmm\r, [{tables} + \ptr + 16*\half]
  .else
    vbroadcasti128 ymm\r, xmmword ptr [{tables} + \ptr + 16*\half]
  .endif
    raid_xor_op pshufb, \r, \r, \nibbles
.endm

# Sets register 1 to the high nibbles of `r`.
.macro raid_xor_high_nibbles r
  .if {vector} == 16
    movdqa xmm1, xmm\r
    psrlw xmm1, 4
  .else
    vpsrlw ymm1, ymm\r, 4
  .endif
    raid_xor_op_memory pand, 1, 1, {tables}+{LOW_NIBBLES}
.endm

.macro raid_xor_prepare_to_double
  .if {gfni}
    raid_xor_load_matrix 2
  .else
    raid_xor_load 0, {tables}+{REDUCTIONS}
  .endif
.endm

# Makes the Job's factor at `field` ready for raid_xor_scale or raid_xor_mix.
.macro raid_xor_prepare_factor field, ptr
    movzx \ptr, byte ptr [{job} + \field]
  .if {gfni}
    raid_xor_load_matrix \ptr
  .else
    shl \ptr, 5
  .endif
.endm

.macro raid_xor_preload ptr
    raid_xor_prepare_factor {p_factor}, \ptr
    raid_xor_load 0, {tables}+{LOW_NIBBLES}
    vbroadcasti128 ymm4, xmmword ptr [{tables} + \ptr]
    vbroadcasti128 ymm5, xmmword ptr [{tables} + \ptr + 16]
.endm

# ---- What is done to each vector. `where` is its address in the current buffer. ----

.macro raid_xor_start_empty p, q, where, ptr
    raid_xor_op pxor, \p, \p, \p
  .if {SUMS_Q} && {gfni}
    raid_xor_op pxor, \q, \q, \q
  .elseif {SUMS_Q}
    raid_xor_load \q, {tables}+{BIASES}
  .endif
.endm

.macro raid_xor_start_with_buffer p, q, where, ptr
    raid_xor_load \p, \where
  .if {SUMS_Q} && {gfni} && {vector} == 32
    vmovdqa ymm\q, ymm\p
  .elseif {SUMS_Q} && {gfni}
    vmovdqa64 zmm2\q, zmm2\p
  .elseif {SUMS_Q}
    raid_xor_op_memory pxor, \q, \p, {tables}+{BIASES}
  .endif
.endm

# A shuffle gives zero for each byte whose top bit is set. So looking q up in a table that is all 0x1d
# gives 0x1d for just the bytes that need no reduction, and the result is 2q + 0x1d. The walk therefore
# keeps q + 0x0b in the register, a bias which that step preserves: 2 * 0x0b + 0x1d = 0x0b.
.macro raid_xor_double p, q, where, ptr
  .if {gfni}
    raid_xor_multiply \q, \q
  .else
    raid_xor_op pshufb, 1, 0, \q
    raid_xor_op paddb, \q, \q, \q
    raid_xor_op pxor, \q, \q, 1
  .endif
.endm

.macro raid_xor_remove_bias p, q, where, ptr
    raid_xor_op_memory pxor, \q, \q, {tables}+{BIASES}
.endm

.macro raid_xor_add_to_p p, q, where, ptr
    raid_xor_add \p, \where
.endm

.macro raid_xor_add_to_q p, q, where, ptr
    raid_xor_add \q, \where
.endm

.macro raid_xor_add_to_both p, q, where, ptr
    raid_xor_load 1, \where
    raid_xor_op pxor, \p, \p, 1
    raid_xor_op pxor, \q, \q, 1
.endm

.macro raid_xor_load_q p, q, where, ptr
    raid_xor_load \q, \where
.endm

# q *= the factor
.macro raid_xor_scale p, q, where, ptr
  .if {gfni}
    raid_xor_multiply \q, \q
  .else
    raid_xor_high_nibbles \q
    raid_xor_look_up 0, 1, 1, \ptr
    raid_xor_op_memory pand, \q, \q, {tables}+{LOW_NIBBLES}
    raid_xor_look_up 1, 0, \q, \ptr
    raid_xor_op pxor, \q, 0, 1
  .endif
.endm

# q += the factor * p
.macro raid_xor_mix p, q, where, ptr
  .if {gfni}
    raid_xor_multiply 1, \p
    raid_xor_op pxor, \q, \q, 1
  .elseif {preloads}
    vpand ymm1, ymm\p, ymm0
    vpshufb ymm1, ymm4, ymm1
    vpxor ymm\q, ymm\q, ymm1
    vpsrlw ymm1, ymm\p, 4
    vpand ymm1, ymm1, ymm0
    vpshufb ymm1, ymm5, ymm1
    vpxor ymm\q, ymm\q, ymm1
  .else
    raid_xor_op_memory pand, 1, \p, {tables}+{LOW_NIBBLES}
    raid_xor_look_up 0, 0, 1, \ptr
    raid_xor_op pxor, \q, \q, 0
    raid_xor_high_nibbles \p
    raid_xor_look_up 0, 1, 1, \ptr
    raid_xor_op pxor, \q, \q, 0
  .endif
.endm

.macro raid_xor_add_q_to_p p, q, where, ptr
    raid_xor_op pxor, \p, \p, \q
.endm

.macro raid_xor_store_p p, q, where, ptr
    raid_xor_store \p, \where
.endm

.macro raid_xor_store_q p, q, where, ptr
    raid_xor_store \q, \where
.endm

# ORs what must be zero into register 3, which is the first q.
.macro raid_xor_gather p, q, where, ptr
  .if {TESTS_P} && {vector} == 64 && \q != 3
    vpternlogq zmm23, zmm2\p, zmm2\q, 0xFE
  .else
    .if {TESTS_P}
      raid_xor_op por, \q, \q, \p
    .endif
    .if \q != 3
      raid_xor_op por, 3, 3, \q
    .endif
  .endif
.endm

# ---- The loop ----

# Runs one of those macros for each of `count` vectors.
.macro raid_xor_each action, count, at, ptr
    \action 2, 3, \ptr+\at, \ptr
  .if \count > 1
    \action 4, 5, \ptr+\at+{vector}, \ptr
  .endif
  .if \count > 2
    \action 6, 7, \ptr+\at+2*{vector}, \ptr
    \action 8, 9, \ptr+\at+3*{vector}, \ptr
  .endif
.endm

# The same, if the recipe has the step, on the buffer that the Job's `field` names.
.macro raid_xor_on_field has_step, field, action, count, at, ptr
  .if \has_step && {word} == 8
    raid_xor_each \action, \count, \at, \field
  .elseif \has_step
    mov \ptr, [{job} + \field]
    raid_xor_each \action, \count, \at, \ptr
  .endif
.endm

# Runs `op` on `entry` and one end of the list.
.macro raid_xor_with_list op, entry, field
  .if {word} == 8
    \op \entry, \field
  .else
    \op \entry, [{job} + \field]
  .endif
.endm

.macro raid_xor_walk count, at, entry, ptr
    raid_xor_with_list mov, \entry, {list_end}
  .if {SKIPS_LOST}
    raid_xor_each raid_xor_start_empty, \count, \at, \ptr
  .else
    sub \entry, {word}
    mov \ptr, [\entry]
    raid_xor_each raid_xor_start_with_buffer, \count, \at, \ptr
    raid_xor_with_list cmp, \entry, {list_start}
    je 6f
  .endif
4:  # The next buffer down.
    sub \entry, {word}
  .if {SUMS_Q}
    raid_xor_each raid_xor_double, \count, \at, \ptr
  .endif
  .if {SKIPS_LOST}
    cmp \entry, [{job} + {lost}]
    je 5f
    cmp \entry, [{job} + {lost} + {word}]
    je 5f
  .endif
    mov \ptr, [\entry]
  .if {SUMS_Q}
    raid_xor_each raid_xor_add_to_both, \count, \at, \ptr
  .else
    raid_xor_each raid_xor_add_to_p, \count, \at, \ptr
  .endif
5:  raid_xor_with_list cmp, \entry, {list_start}
    jne 4b
6:  # The walk is done.
  .if {SUMS_Q} && !{gfni}
    raid_xor_each raid_xor_remove_bias, \count, \at, \ptr
  .endif
.endm

# The walk of an update, which needs no loop. `entry` stays at the start of the list.
.macro raid_xor_walk_two count, at, entry, ptr
    mov \ptr, [\entry]
    raid_xor_each raid_xor_start_with_buffer, \count, \at, \ptr
    mov \ptr, [\entry + {word}]
    raid_xor_each raid_xor_add_to_p, \count, \at, \ptr
.endm

# Leaves the loop unless register 3 is zero. AVX-512 tests only into mask registers, which no guard
# saves. So there the vector is folded in half three times, down to one word.
.macro raid_xor_test ptr
  .if {vector} == 16
    pxor xmm1, xmm1
    pcmpeqb xmm1, xmm3
    pmovmskb \ptr, xmm1
    cmp \ptr, 0xFFFF
    jne 8f
  .elseif {vector} == 32
    vptest ymm3, ymm3
    jnz 8f
  .else
    vshufi64x2 zmm21, zmm23, zmm23, 0x4E
    raid_xor_op por, 3, 3, 1
    vshufi64x2 zmm21, zmm23, zmm23, 0xB1
    raid_xor_op por, 3, 3, 1
    vpshufd zmm21, zmm23, 0x4E
    raid_xor_op por, 3, 3, 1
    vmovq \ptr, xmm23
    test \ptr, \ptr
    jnz 8f
  .endif
.endm

.macro raid_xor_follow_recipe count, at, ptr
    raid_xor_on_field {ADDS_P}, {stored_p}, raid_xor_add_to_p, \count, \at, \ptr
    raid_xor_on_field ({ADDS_Q}&{SUMS_Q}), {stored_q}, raid_xor_add_to_q, \count, \at, \ptr
    raid_xor_on_field ({ADDS_Q}>{SUMS_Q}), {stored_q}, raid_xor_load_q, \count, \at, \ptr
  .if {SCALES_Q}
    raid_xor_prepare_factor {q_factor}, \ptr
    raid_xor_each raid_xor_scale, \count, \at, \ptr
  .endif
  .if {P_INTO_Q}
    .if !{preloads}
      raid_xor_prepare_factor {p_factor}, \ptr
    .endif
    raid_xor_each raid_xor_mix, \count, \at, \ptr
  .endif
  .if {Q_INTO_P}
    raid_xor_each raid_xor_add_q_to_p, \count, \at, \ptr
  .endif
    raid_xor_on_field {ADDS_P_LAST}, {stored_p}, raid_xor_add_to_p, \count, \at, \ptr
    raid_xor_on_field {ADDS_Q_LAST}, {stored_q}, raid_xor_add_to_q, \count, \at, \ptr
    raid_xor_on_field {WRITES_P}, {out_p}, raid_xor_store_p, \count, \at, \ptr
    raid_xor_on_field {WRITES_Q}, {out_q}, raid_xor_store_q, \count, \at, \ptr
  .if {TESTS_Q}
    raid_xor_each raid_xor_gather, \count, \at, \ptr
    raid_xor_test \ptr
  .endif
.endm

.macro raid_xor_loop count, at, entry, ptr
  .if {SUMS_Q}
    raid_xor_prepare_to_double
  .endif
    jmp 3f
    # The speed depends on where the loop lies in its cache lines, so that is not left to the linker.
    .p2align 6
2:  # There are `count` more vectors.
  .if {updates}
    raid_xor_walk_two \count, \at, \entry, \ptr
  .else
    raid_xor_walk \count, \at, \entry, \ptr
  .endif
    raid_xor_follow_recipe \count, \at, \ptr
  .if {SUMS_Q} && ({SCALES_Q} || {P_INTO_Q})
    raid_xor_prepare_to_double
  .endif
    add \at, \count*{vector}
3:  lea \ptr, [\at + \count*{vector}]
    cmp \ptr, {end}
    jbe 2b
.endm

# `entry` and `ptr` are scratch: a place in the list, and the start of a buffer.
.macro raid_xor_sweep at, entry, ptr
  .if {updates}
    raid_xor_with_list mov, \entry, {list_start}
  .endif
  .if {preloads}
    raid_xor_preload \ptr
  .endif
    raid_xor_loop {abreast}, \at, \entry, \ptr
  .if {abreast}*{vector} > {step}
    raid_xor_loop 1, \at, \entry, \ptr
  .endif
8:  # Done.
  .if {STREAMS}
    sfence
  .endif
  .if {vector} == 32
    vzeroupper
  .endif
.endm

.if {word} == 8
    raid_xor_sweep rcx, rdx, rax
.else
    raid_xor_sweep ecx, edx, eax
.endif

# The next block in this object file defines them anew.
.if {gfni}
  .purgem raid_xor_load_matrix
  .purgem raid_xor_multiply
.endif
.irp name, op, op_memory, load, store, add, look_up, high_nibbles, prepare_to_double, prepare_factor, preload, start_empty, start_with_buffer, double, remove_bias, add_to_p, add_to_q, add_to_both, load_q, scale, mix, add_q_to_p, store_p, store_q, gather, each, on_field, with_list, walk, walk_two, test, follow_recipe, loop, sweep
  .purgem raid_xor_\name
.endr
