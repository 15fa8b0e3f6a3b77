/* raid-xor: RAID 5 and RAID 6 parity for kernels. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * A stripe is a set of equally long buffers, its members: the data blocks and their parity. A job
 * is a call that works on one. A template is the code that does the jobs with one instruction set,
 * such as "avx". In a kernel, a guard lends the vector registers to a template and then restores
 * them; the time in between is a section.
 *
 * Jobs take any length and alignment. They use no heap and no lock, and work before init and in
 * interrupt handlers. A call that returns an error has written nothing. */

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
#define RAID_XOR_MISMATCH 1             /* Parity does not match the data. */
#define RAID_XOR_ERR_NULL (-1)          /* A pointer is null. */
#define RAID_XOR_ERR_OVERLAP (-2)       /* Something to be written overlaps another argument. */
#define RAID_XOR_ERR_LENGTH (-3)        /* No buffer is that long: a length or count was negative. */
#define RAID_XOR_ERR_NAME (-4)          /* No template of that name can run here. */
#define RAID_XOR_ERR_SCRATCH (-5)       /* The scratch memory is too small. */
#define RAID_XOR_ERR_COUNT (-6)         /* The stripe has too few members, or too many. */
#define RAID_XOR_ERR_INDEX (-7)         /* An index is past the last member, or is given twice. */
#define RAID_XOR_ERR_TOO_MANY_LOST (-8) /* More than two members are lost. */
#define RAID_XOR_ERR_SECTOR (-9)        /* The sector size is zero. */

/* The register sets that a guard can lend. Each bit counts alone: it allows the templates that are
 * named beside it, and no others. RAID 6's are in brackets. */
#define RAID_XOR_MMX (1 << 0)  /* pII_mmx, p5_mmx: the x87 and MMX registers. */
#define RAID_XOR_XMM (1 << 1)  /* sse, prefetch64-sse (ssse3): the XMM registers. */
#define RAID_XOR_YMM (1 << 2)  /* avx (avx2, avx2-gfni): the low sixteen registers, at XCR0's full width. */
#define RAID_XOR_ZMM (1 << 3)  /* avx512 (avx512-gfni): zmm20-29. */
#define RAID_XOR_NEON (1 << 4) /* neon, eor3 (neon): v16-31, and with SVE all of z16-31. 32-bit Arm: q8-15. */
#define RAID_XOR_RVV (1 << 5)  /* rvv (rvv): v16-31, vl, vtype and vstart. */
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

/* Arrays of pointers to buffers: `const void *const *`, and `void *const *` where a job writes to
 * them. C converts few other arrays to those, so GCC and Clang are told to take any of these. */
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
typedef union __attribute__((__transparent_union__)) {
	void *const *plain_void;
	unsigned char *const *plain_bytes;
	char *const *plain_chars;
} raid_xor_writable_buffers;
#else
typedef const void *const *raid_xor_buffers;
typedef void *const *raid_xor_writable_buffers;
#endif

/* A sector of a RAID 6 stripe in which parity does not match the data. */
struct raid_xor_mismatch {
	/* Where the sector starts, in bytes. */
	raid_xor_size offset;
	/* The index of the one member that every bad byte blames, or RAID_XOR_NO_SUSPECT. It is no
	 * proof: two bad members can imitate a third. */
	raid_xor_size suspect;
};
#define RAID_XOR_NO_SUSPECT ((raid_xor_size)-1)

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

/* ---- XOR jobs, for RAID 4 and 5 ----
 *
 * Every buffer is `len` bytes long. Each job returns RAID_XOR_OK, RAID_XOR_ERR_NULL,
 * RAID_XOR_ERR_OVERLAP or RAID_XOR_ERR_LENGTH. Buffers that are only read may overlap each other,
 * and an array may be null if its count is zero. */

/* Sets `dest` to the XOR of the sources: a stripe's parity, or a lost member from the others.
 * `dest` may not be among the sources. To add to what it holds, use raid_xor_gen. */
RAID_XOR_CALL int raid_xor_parity(void *dest, raid_xor_buffers srcs, raid_xor_size count,
				  raid_xor_size len);

/* XORs every source into `dest`, as Linux's xor_gen does. With a block's old and new contents as the
 * sources, this changes parity for a write of that block. */
RAID_XOR_CALL int raid_xor_gen(void *dest, raid_xor_buffers srcs, raid_xor_size count,
			       raid_xor_size len);

/* Replaces one block of a stripe that is in memory: parity ^= data ^ new_data, and data = new_data. */
RAID_XOR_CALL int raid_xor_update(void *parity, void *data, const void *new_data,
				  raid_xor_size len);

/* Checks that a stripe's members XOR to zero. If not, it returns RAID_XOR_MISMATCH, and stores the
 * place of the first bad byte in `offset`, unless that is null. XOR cannot tell which member is
 * wrong, so do not answer a mismatch by rebuilding one. */
RAID_XOR_CALL int raid_xor_check(raid_xor_buffers bufs, raid_xor_size count, raid_xor_size len,
				 raid_xor_size *offset);

/* ---- RAID 6 jobs ----
 *
 * A stripe's members are 1 to 255 data blocks, then P, then Q, which are byte for byte Linux md's.
 * The rules for XOR's jobs hold here too, and each of these can also return RAID_XOR_ERR_COUNT. */

/* Sets `p` and `q` from `count` data blocks. */
RAID_XOR_CALL int raid_xor_raid6_generate(void *p, void *q, raid_xor_buffers data,
					  raid_xor_size count, raid_xor_size len);

/* Changes `p` and `q` for a write of data block `index`, counting from 0. It writes nothing else.
 * An index over 254 is RAID_XOR_ERR_INDEX. */
RAID_XOR_CALL int raid_xor_raid6_update(void *p, void *q, raid_xor_size index, const void *old_data,
					const void *new_data, raid_xor_size len);

/* Rebuilds up to two members from the others. `count` includes P and Q, and `lost` holds
 * `lost_count` indices into `members`, in any order. The old contents of a lost member are ignored.
 * If one data block is lost and nothing else, Q's contents are ignored too, and need not be read from
 * disk. If P is lost as well, the block is rebuilt from Q.
 * It can also return RAID_XOR_ERR_INDEX or RAID_XOR_ERR_TOO_MANY_LOST. */
RAID_XOR_CALL int raid_xor_raid6_recover(raid_xor_writable_buffers members, raid_xor_size count,
					 const raid_xor_size *lost, raid_xor_size lost_count,
					 raid_xor_size len);

/* Checks that P and Q match the data. If not, it returns RAID_XOR_MISMATCH, and stores the place of
 * the first bad byte in `offset`, unless that is null. */
RAID_XOR_CALL int raid_xor_raid6_check(raid_xor_buffers members, raid_xor_size count,
				       raid_xor_size len, raid_xor_size *offset);

/* Checks each `sector` bytes of a stripe; the last sector may be short. It returns RAID_XOR_MISMATCH
 * if any is bad. The first `capacity` bad ones go into `found`, in rising order, and the number
 * that went there into `found_count`. So if that is `capacity`, there may be more.
 * It can also return RAID_XOR_ERR_SECTOR. */
RAID_XOR_CALL int raid_xor_raid6_mismatches(raid_xor_buffers members, raid_xor_size count,
					    raid_xor_size len, raid_xor_size sector,
					    struct raid_xor_mismatch *found, raid_xor_size capacity,
					    raid_xor_size *found_count);

/* ---- Set-up ----
 *
 * None of these is for an interrupt handler. Once init has run, a kernel must ensure these, which the
 * library cannot see for itself:
 *
 * - A job's buffers are mapped and present. Under the stock guard it reads them with interrupts
 *   masked and the vector unit on, so a page fault must not switch to another task.
 * - Every CPU that runs a job has the same instructions as the one that ran init.
 * - A handler that cannot be masked, such as an NMI's, saves any vector register that it uses.
 *   Running a job under the stock guard does that by itself.
 *
 * docs/safety.md has further rules for some architectures. */

/* Gives this CPU's vector unit to the stock guard alone. Call it on each CPU as it starts, and before
 * init. Afterwards a user program can reach no register that it could not before: a unit that was
 * off is on only inside sections, and one that your kernel has set up is left as it is.
 *
 * - No hypervisor or firmware may trap the unit.
 * - On x86, if SSE was off, it sets CR0.TS and enables SSE, AVX and AVX-512 behind that. So x87
 *   instructions trap too, each section writes CR0 twice, and your kernel must leave TS set.
 * - On AArch64, it may set CPACR_EL1's ZEN and SMEN to 0b10, which tells the guard that no task has
 *   SVE or SME state. So no such state may be hidden in this CPU during the call. A kernel that later
 *   gives SVE or SME to a task must write both bits of the field, and must not put 0b10 back while
 *   the task's state is there. At EL2 with E2H clear, no job may run while CPTR_EL2 hides a guest's
 *   SVE or SME state.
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

/* Chooses an XOR template for this CPU. Until then, scalar code runs. In a kernel, jobs then run under
 * the library's own guard, the stock guard, which masks interrupts and saves what the template
 * changes; on RISC-V it is for S-mode. A hosted library, one for user programs, needs no guard. */
RAID_XOR_CALL void raid_xor_init(void);

#if defined(__riscv) && __riscv_xlen == 64
/* raid_xor_init for a kernel or firmware that runs in M-mode. */
RAID_XOR_CALL void raid_xor_init_riscv_m_mode(void);
#endif

/* raid_xor_init under the kernel's own guard. The struct is copied, so it may be on the stack; the
 * two callbacks must stay. Jobs may be running meanwhile, but no call with a different guard may.
 * Returns RAID_XOR_OK, or RAID_XOR_ERR_NULL if `guard` or one of its callbacks is null. */
RAID_XOR_CALL int raid_xor_init_with_guard(const struct raid_xor_guard *guard);

/* Optional: tests and times the XOR templates among which init could not decide, and switches to the
 * fastest. As in Linux, it does nothing if a template is forced, which init does for avx and avx512.
 * `now_ns` gives nanoseconds from any origin. `scratch` is `size` bytes, best aligned as your
 * stripes are.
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

/* RAID 6 has its own templates, and its own guard. These do for it what their namesakes above do for
 * XOR, and neither kind changes the other's choice. Until its init, RAID 6 runs the template "int". */
RAID_XOR_CALL void raid_xor_raid6_init(void);
#if defined(__riscv) && __riscv_xlen == 64
RAID_XOR_CALL void raid_xor_raid6_init_riscv_m_mode(void);
#endif
RAID_XOR_CALL int raid_xor_raid6_init_with_guard(const struct raid_xor_guard *guard);
RAID_XOR_CALL int raid_xor_raid6_force(const char *name);
RAID_XOR_CALL const char *raid_xor_raid6_template_name(raid_xor_size index);

/* ---- Text ---- */

/* What the latest init or calibration chose, and why: a few lines, each ending in a newline. It is
 * empty before the first, and the next one overwrites it. */
RAID_XOR_CALL const char *raid_xor_report(void);
RAID_XOR_CALL const char *raid_xor_raid6_report(void);

/* The name of the template in use. */
RAID_XOR_CALL const char *raid_xor_active_name(void);
RAID_XOR_CALL const char *raid_xor_raid6_active_name(void);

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

static __inline__ void raid_xor_use_these_relays(void)
{
	const struct raid_xor_relays relays = { raid_xor_relay_begin, raid_xor_relay_end };

	raid_xor_use_relays(&relays);
}

static __inline__ int raid_xor_init_with_relayed_guard(const struct raid_xor_guard *guard)
{
	raid_xor_use_these_relays();
	return raid_xor_init_with_guard(guard);
}
#define raid_xor_init_with_guard raid_xor_init_with_relayed_guard

static __inline__ int raid_xor_raid6_init_with_relayed_guard(const struct raid_xor_guard *guard)
{
	raid_xor_use_these_relays();
	return raid_xor_raid6_init_with_guard(guard);
}
#define raid_xor_raid6_init_with_guard raid_xor_raid6_init_with_relayed_guard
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
#define raid_xor_raid6_generate(...) raid_xor_detail::call(raid_xor_raid6_generate, __VA_ARGS__)
#define raid_xor_raid6_recover(...) raid_xor_detail::call(raid_xor_raid6_recover, __VA_ARGS__)
#define raid_xor_raid6_check(...) raid_xor_detail::call(raid_xor_raid6_check, __VA_ARGS__)
#define raid_xor_raid6_mismatches(...) raid_xor_detail::call(raid_xor_raid6_mismatches, __VA_ARGS__)
#endif

#endif /* RAID_XOR_H */
