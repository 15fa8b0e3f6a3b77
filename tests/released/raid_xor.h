/* raid-xor: RAID parity XOR for kernels. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * The four jobs take any length, alignment and count. They use no heap and no lock, and work
 * before init and in interrupt handlers. A call that returns an error has written nothing.
 *
 * Generated from the Rust source: do not edit. */

#ifndef RAID_XOR_H
#define RAID_XOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Success.
 */
#define RAID_XOR_OK 0

/**
 * The buffers given to raid_xor_check do not XOR to zero.
 */
#define RAID_XOR_MISMATCH 1

/**
 * A pointer is null.
 */
#define RAID_XOR_ERR_NULL -1

/**
 * A buffer to be written overlaps another argument.
 */
#define RAID_XOR_ERR_OVERLAP -2

/**
 * No buffer can be that long: the length or count is probably a negative number.
 */
#define RAID_XOR_ERR_LENGTH -3

/**
 * No template of that name can run here.
 */
#define RAID_XOR_ERR_NAME -4

/**
 * x86: the x87 and MMX registers.
 */
#define RAID_XOR_MMX (1 << 0)

/**
 * x86: the XMM registers. FXSAVE covers these and RAID_XOR_MMX.
 */
#define RAID_XOR_XMM (1 << 1)

/**
 * x86: the low sixteen registers, at the width that XCR0 enables.
 */
#define RAID_XOR_YMM (1 << 2)

/**
 * x86-64: the ZMM registers.
 */
#define RAID_XOR_ZMM (1 << 3)

/**
 * AArch64: the V registers, and with SVE the rest of the Z registers.
 */
#define RAID_XOR_NEON (1 << 4)

/**
 * RISC-V: the vector registers, vl, vtype and vstart.
 */
#define RAID_XOR_RVV (1 << 5)

/**
 * A kernel's own kernel_fpu_begin and kernel_fpu_end.
 */
struct raid_xor_guard {
  /**
   * The RAID_XOR_* register sets that begin can lend.
   */
  uint32_t registers;
  /**
   * Makes one of those sets usable, and safe from interrupts and task switches, until end. Or it
   * returns false, and the job goes on in scalar code. It may leave a word for end in `token`,
   * such as the interrupt flag.
   */
  bool (*begin)(uint32_t registers, size_t *token);
  /**
   * Gives the registers back to their owner. It follows each begin that returned true.
   */
  void (*end)(size_t token);
};

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Chooses a template for this CPU, under the stock guard, which masks interrupts and saves what
 * the template changes. Call it once at boot, after enabling vector state. Until then, scalar
 * code runs.
 */
void raid_xor_init(void);

/**
 * Like raid_xor_init, but under the kernel's own guard.
 *
 * # Safety
 *
 * `guard` must stay valid and unchanged from now on, and keep the promises of its fields.
 */
int raid_xor_init_with_guard(const struct raid_xor_guard *guard);

/**
 * Says, before init, that the machine has RISC-V's vector extension, which S-mode cannot find
 * out. It does nothing on other architectures.
 *
 * # Safety
 *
 * Every hart must have version 1.0 of V, and with the stock guard, run in S-mode.
 */
void raid_xor_assume_riscv_v(void);

/**
 * Switches at once to the template of this name, such as "avx". Not for interrupt handlers.
 *
 * # Safety
 *
 * `name` must be null or a C string.
 */
int raid_xor_force(const char *name);

/**
 * The name of the template in use, as a string that lasts for ever.
 */
const char *raid_xor_active_name(void);

/**
 * XORs every source into `dest`, as Linux's xor_gen does.
 *
 * # Safety
 *
 * Each pointer must be null or lead to `len` bytes, and `srcs` to `count` pointers.
 */
int raid_xor_gen(void *dest, const void *const *srcs, size_t count, size_t len);

/**
 * Sets `dest` to the XOR of the sources: a stripe's parity, or a lost member from the others.
 *
 * # Safety
 *
 * As for raid_xor_gen.
 */
int raid_xor_parity(void *dest, const void *const *srcs, size_t count, size_t len);

/**
 * Replaces one block of a stripe in one pass: parity ^= data ^ new_data, and data = new_data.
 *
 * # Safety
 *
 * Each pointer must be null or lead to `len` bytes.
 */
int raid_xor_update(void *parity, void *data, const void *new_data, size_t len);

/**
 * Checks that a stripe's members XOR to zero. If not, it returns RAID_XOR_MISMATCH, and stores the
 * first bad byte's place in `offset` unless that is null.
 *
 * # Safety
 *
 * Each buffer must be null or lead to `len` bytes, and `bufs` to `count` pointers.
 */
int raid_xor_check(const void *const *bufs, size_t count, size_t len, size_t *offset);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RAID_XOR_H */
