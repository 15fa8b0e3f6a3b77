/* raid-xor: RAID parity XOR for kernels. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * The four jobs take any length, alignment and count. They use no heap and no lock, and work
 * before init and in interrupt handlers. A call that returns an error has written nothing. */

#ifndef RAID_XOR_H
#define RAID_XOR_H

#define RAID_XOR_VERSION "0.3.0"
#define RAID_XOR_VERSION_MAJOR 0
#define RAID_XOR_VERSION_MINOR 3
#define RAID_XOR_VERSION_PATCH 0

/* The most bytes of stack that a job takes in a kernel, with the stock guard. A guard's own
 * callbacks take theirs on top. */
#define RAID_XOR_MAX_STACK 2048

/* The bytes of scratch memory that raid_xor_calibrate needs. */
#define RAID_XOR_CALIBRATION_SCRATCH 20480

/* What a function returns. Errors are negative. */
#define RAID_XOR_OK 0
#define RAID_XOR_MISMATCH 1       /* The buffers do not XOR to zero. */
#define RAID_XOR_ERR_NULL (-1)    /* A pointer is null. */
#define RAID_XOR_ERR_OVERLAP (-2) /* Something to be written overlaps another argument. */
#define RAID_XOR_ERR_LENGTH (-3)  /* No buffer is that long: a length or count was negative. */
#define RAID_XOR_ERR_NAME (-4)    /* No template of that name can run here. */
#define RAID_XOR_ERR_SCRATCH (-5) /* The scratch memory is too small. */

/* The register sets that a guard can lend. Each bit counts alone: it allows the templates that are
 * named beside it, and no others. */
#define RAID_XOR_MMX (1 << 0)  /* pII_mmx, p5_mmx: the x87 and MMX registers. */
#define RAID_XOR_XMM (1 << 1)  /* sse, prefetch64-sse: the XMM registers. */
#define RAID_XOR_YMM (1 << 2)  /* avx: the low sixteen registers, at the width that XCR0 enables. */
#define RAID_XOR_ZMM (1 << 3)  /* avx512: zmm20-29. */
#define RAID_XOR_NEON (1 << 4) /* neon, eor3: v16-31, and with SVE all of z16-31. 32-bit Arm: q8-15. */
#define RAID_XOR_RVV (1 << 5)  /* rvv: v16-31, vl, vtype and vstart. */
#define RAID_XOR_LSX (1 << 6)  /* lsx: vr8-19, and with LASX all of xr8-19. */
#define RAID_XOR_LASX (1 << 7) /* lasx: xr8-13. */
#define RAID_XOR_ALTIVEC (1 << 8) /* altivec: v0-10. */

/* ---- Types ---- */

/* This file needs no other. It includes these for your use where the compiler has them, unless you
 * define RAID_XOR_NO_INCLUDES. With no include path at all, GCC takes <name> for an error. */
#if defined(__has_include) && !defined(RAID_XOR_NO_INCLUDES) && !defined(__KERNEL__)
#if __has_include("stdbool.h") && __has_include("stddef.h") && __has_include("stdint.h")
#include "stdbool.h"
#include "stddef.h"
#include "stdint.h"
#endif
#endif

/* These are size_t, uint32_t and bool. */
#if defined(__SIZE_TYPE__) && defined(__UINT32_TYPE__)
typedef __SIZE_TYPE__ raid_xor_size;
typedef __UINT32_TYPE__ raid_xor_u32;
#else
#include <stddef.h>
#include <stdint.h>
typedef size_t raid_xor_size;
typedef uint32_t raid_xor_u32;
#endif
#ifdef __cplusplus
typedef bool raid_xor_bool;
#else
typedef _Bool raid_xor_bool;
#endif

/* An array of pointers to buffers: `const void *const *`. Unlike C++, C does not convert `void **`
 * to that, so GCC and Clang are told to take any of these. */
#if defined(__GNUC__) && !defined(__cplusplus)
#pragma GCC system_header /* Or else -Wpedantic warns at each call. */
typedef union __attribute__((__transparent_union__)) {
	const void *const *const_void;
	void *const *plain_void;
	const unsigned char *const *const_bytes;
	unsigned char *const *plain_bytes;
	const char *const *const_chars;
	char *const *plain_chars;
} raid_xor_buffers;
#else
typedef const void *const *raid_xor_buffers;
#endif

/* A kernel's own kernel_fpu_begin and kernel_fpu_end. A job never nests sections, but an interrupt
 * may start a job of its own inside one. */
struct raid_xor_guard {
	/* The RAID_XOR_* register sets that `begin` can lend. */
	raid_xor_u32 registers;
	/* Saves one of those sets, and makes it usable and safe from interrupts and task switches until
	 * `end`. Or it returns false, and the job goes on in scalar code. It may leave a word for `end`
	 * in `token`, such as the interrupt flag.
	 *
	 * FXSAVE covers RAID_XOR_MMX and RAID_XOR_XMM. Follow it with FNINIT, or the owner's pending
	 * x87 exception traps in an MMX template. */
	raid_xor_bool (*begin)(raid_xor_u32 registers, raid_xor_size *token);
	/* Gives the registers back to their owner. It follows each `begin` that returned true. */
	void (*end)(raid_xor_size token);
};

/* The library's calling convention, whatever -mregparm and -mrtd say. A pointer to one of its
 * functions needs it too; your callbacks do not. */
#if defined(__GNUC__) && defined(__i386__)
#define RAID_XOR_CALL __attribute__((__cdecl__, __regparm__(0)))
#else
#define RAID_XOR_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Jobs ----
 *
 * Every buffer is `len` bytes long. Each job returns RAID_XOR_OK, RAID_XOR_ERR_NULL,
 * RAID_XOR_ERR_OVERLAP or RAID_XOR_ERR_LENGTH. Buffers that are only read may overlap each other,
 * and an array may be null if its count is zero. */

/* Sets `dest` to the XOR of the sources: a stripe's parity, or a lost member from the others.
 * `dest` may not be among the sources. To add to what it holds, use raid_xor_gen. */
RAID_XOR_CALL int raid_xor_parity(void *dest, raid_xor_buffers srcs, raid_xor_size count,
				  raid_xor_size len);

/* XORs every source into `dest`, as Linux's xor_gen does. */
RAID_XOR_CALL int raid_xor_gen(void *dest, raid_xor_buffers srcs, raid_xor_size count,
			       raid_xor_size len);

/* Replaces one block of a stripe in one pass: parity ^= data ^ new_data, and data = new_data. */
RAID_XOR_CALL int raid_xor_update(void *parity, void *data, const void *new_data,
				  raid_xor_size len);

/* Checks that a stripe's members XOR to zero. If not, it returns RAID_XOR_MISMATCH, and stores the
 * place of the first bad byte in `offset`, unless that is null. */
RAID_XOR_CALL int raid_xor_check(raid_xor_buffers bufs, raid_xor_size count, raid_xor_size len,
				 raid_xor_size *offset);

/* ---- Set-up ----
 *
 * None of these is for an interrupt handler. */

/* Gives this CPU's vector unit to the stock guard alone. Call it on each CPU as it starts, and before
 * init. Afterwards a user program can reach no register that it could not before: a unit that was
 * off is on only inside sections, and one that your kernel has set up is left as it is.
 *
 * - No hypervisor or firmware may trap the unit.
 * - On x86, if SSE was off, it sets CR0.TS and enables SSE, AVX and AVX-512 behind that. So x87
 *   instructions trap too, each section writes CR0 twice, and your kernel must leave TS set.
 * - On AArch64, a kernel that later gives SVE or SME to a task must write both bits of CPACR_EL1's
 *   ZEN or SMEN. At EL2 with E2H clear, no job may run while CPTR_EL2 hides a guest's SVE or SME.
 * - A guard of your own must turn the unit on in `begin`, and off again in `end`.
 *
 * It does nothing in a hosted library. */
RAID_XOR_CALL void raid_xor_enable_this_cpu(void);

/* Turns this CPU's vector unit on for all code, user programs included. Call it in place of
 * raid_xor_enable_this_cpu only if your kernel has no user programs, or switches all their vector
 * registers; FXSAVE does not cover AVX. Otherwise one task would see and damage another's. On RISC-V
 * it sets sstatus.VS, so the hart must have S-mode. It does nothing in a hosted library. */
RAID_XOR_CALL void raid_xor_enable_for_all_code(void);

/* Promises that from now on every CPU that runs a job, even after suspend, has its vector unit set up
 * just as this one has. The stock guard then stops asking. It does nothing in a hosted library. */
RAID_XOR_CALL void raid_xor_assume_all_cpus_enabled(void);

/* Promises, before init, that every hart has version 1.0 of RISC-V's vector extension, which S-mode
 * cannot find out. Call it only if that is so, as the device tree's "riscv,isa" tells you. It does
 * nothing on other architectures. */
RAID_XOR_CALL void raid_xor_assume_riscv_v(void);

/* Promises, before init, that every CPU has PowerPC's AltiVec. Init can tell by itself except on
 * POWER6 and on models that it does not know. It does nothing on other architectures. */
RAID_XOR_CALL void raid_xor_assume_altivec(void);

/* Chooses a template for this CPU. Until then, scalar code runs. In a kernel, call it once vector
 * state is on. Jobs then run under the stock guard, which masks interrupts and saves what the
 * template changes; on RISC-V it is for S-mode. A hosted library needs no guard. */
RAID_XOR_CALL void raid_xor_init(void);

#if defined(__riscv) && __riscv_xlen == 64
/* raid_xor_init for a kernel or firmware that runs in M-mode. */
RAID_XOR_CALL void raid_xor_init_riscv_m_mode(void);
#endif

/* raid_xor_init under the kernel's own guard. The struct is copied, so it may be on the stack; the
 * two callbacks must stay. Jobs may be running meanwhile, but no call with a different guard may.
 * Returns RAID_XOR_OK, or RAID_XOR_ERR_NULL if `guard` or one of its callbacks is null. */
RAID_XOR_CALL int raid_xor_init_with_guard(const struct raid_xor_guard *guard);

/* Tests and times the candidates that init left, and switches to the fastest. As in Linux, it does
 * nothing if a template is forced, which init does for avx and avx512. `now_ns` gives nanoseconds
 * from any origin. `scratch` is `size` bytes, best aligned as your stripes are.
 * Returns RAID_XOR_OK, RAID_XOR_ERR_NULL, or RAID_XOR_ERR_SCRATCH if `size` is less than
 * RAID_XOR_CALIBRATION_SCRATCH. */
RAID_XOR_CALL int raid_xor_calibrate(unsigned long long (*now_ns)(void), void *scratch,
				     raid_xor_size size);

/* Switches at once to the template of this name, such as "avx".
 * Returns RAID_XOR_OK, RAID_XOR_ERR_NULL, or RAID_XOR_ERR_NAME if raid_xor_template_name does not
 * list it. */
RAID_XOR_CALL int raid_xor_force(const char *name);

/* The name of each template that can run here, counting from 0, and then null. */
RAID_XOR_CALL const char *raid_xor_template_name(raid_xor_size index);

/* ---- Text ---- */

/* What the latest init or calibration chose, and why: a few lines, each ending in a newline. It is
 * empty before the first, and the next one overwrites it. */
RAID_XOR_CALL const char *raid_xor_report(void);

/* The name of the template in use. */
RAID_XOR_CALL const char *raid_xor_active_name(void);

/* What a returned value means. It is never null. */
RAID_XOR_CALL const char *raid_xor_strerror(int status);

/* ---- Not for direct use ----
 *
 * On 32-bit x86 only your compiler knows how your guard's callbacks take their arguments. So the
 * library calls them through two relays, which are compiled here, with your flags. */
#if defined(__GNUC__) && defined(__i386__)
typedef raid_xor_bool raid_xor_begin_fn(raid_xor_u32, raid_xor_size *);
typedef void raid_xor_end_fn(raid_xor_size);

struct raid_xor_relays {
	raid_xor_bool (RAID_XOR_CALL *begin)(raid_xor_begin_fn *, raid_xor_u32, raid_xor_size *);
	void (RAID_XOR_CALL *end)(raid_xor_end_fn *, raid_xor_size);
};

RAID_XOR_CALL void raid_xor_use_relays(const struct raid_xor_relays *relays);

static __inline__ RAID_XOR_CALL raid_xor_bool
raid_xor_relay_begin(raid_xor_begin_fn *begin, raid_xor_u32 registers, raid_xor_size *token)
{
	return begin(registers, token);
}

static __inline__ RAID_XOR_CALL void raid_xor_relay_end(raid_xor_end_fn *end, raid_xor_size token)
{
	end(token);
}

static __inline__ int raid_xor_init_with_relayed_guard(const struct raid_xor_guard *guard)
{
	const struct raid_xor_relays relays = { raid_xor_relay_begin, raid_xor_relay_end };

	raid_xor_use_relays(&relays);
	return raid_xor_init_with_guard(guard);
}
#define raid_xor_init_with_guard raid_xor_init_with_relayed_guard
#endif

#ifdef __cplusplus
}
#endif

/* C++ does not convert `unsigned char **` to `void *const *`. So a call of a job goes through
 * raid_xor_detail::call, which converts its array. The name alone is still the C function. */
#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
namespace raid_xor_detail {

/* An array of pointers to any type whose pointers convert to `Void *`. */
template <class Void> struct array {
	Void *const *pointers;
	array(Void *const *from) : pointers(from) {}
	template <class T, class = decltype(static_cast<Void *>(static_cast<T *>(nullptr)))>
	array(T *const *from) : pointers(reinterpret_cast<Void *const *>(from)) {}
	operator Void *const *() const { return pointers; }
};

template <class T> struct parameter { typedef T type; };
template <class Void> struct parameter<Void *const *> { typedef array<Void> type; };

template <class... T> int call(int (RAID_XOR_CALL *job)(T...), typename parameter<T>::type... arguments)
{
	return job(arguments...);
}

}
}
#define raid_xor_parity(...) raid_xor_detail::call(raid_xor_parity, __VA_ARGS__)
#define raid_xor_gen(...) raid_xor_detail::call(raid_xor_gen, __VA_ARGS__)
#define raid_xor_check(...) raid_xor_detail::call(raid_xor_check, __VA_ARGS__)
#endif

#endif /* RAID_XOR_H */
