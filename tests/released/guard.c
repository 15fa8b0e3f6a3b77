/* The guard in the manual of 0.2.0. It must keep working as it is: do not edit it. */

#include "raid_xor.h"

static _Alignas(16) char area[512];

static _Bool fpu_begin(raid_xor_u32 registers, raid_xor_size *flags)
{
	(void)registers; /* FXSAVE covers both sets */
	__asm__ volatile("pushf; pop %0; cli" : "=r"(*flags) : : "memory");
	/* Without FNINIT, the owner's pending x87 exception would trap in an MMX template. */
	__asm__ volatile("fxsave %0; fninit" : "=m"(area));
	return 1;
}

static void fpu_end(raid_xor_size flags)
{
	__asm__ volatile("fxrstor %0; push %1; popf" : : "m"(area), "r"(flags) : "memory", "cc");
}

const struct raid_xor_guard fxsave_guard = { RAID_XOR_MMX | RAID_XOR_XMM, fpu_begin, fpu_end };
