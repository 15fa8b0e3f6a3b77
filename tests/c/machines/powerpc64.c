/* QEMU's `pseries` machine, little-endian. */

#include "kernel.h"

#define H_PUT_TERM_CHAR 0x58
#define H_RTAS 0xF000
#define POWER_OFF 0x2003
#define MSR_VEC (1 << 25)

/* QEMU changes only r3. */
static void hypercall(size_t number, size_t first, size_t second, size_t third)
{
	register size_t r3 __asm__("r3") = number, r4 __asm__("r4") = first;
	register size_t r5 __asm__("r5") = second, r6 __asm__("r6") = third;

	__asm__ volatile("sc 1" : "+r"(r3) : "r"(r4), "r"(r5), "r"(r6) : "memory");
}

void machine_start(void) {}

void machine_init_raid_xor(void)
{
	raid_xor_enable_this_cpu();
	raid_xor_init();
	raid_xor_raid6_init();
}

bool vector_unit_is_open(void)
{
	unsigned long msr;

	__asm__ volatile("mfmsr %0" : "=r"(msr));
	return msr & MSR_VEC;
}

void machine_checks(void)
{
	raid_xor_assume_altivec();
	raid_xor_init();
	REQUIRE(raid_xor_force("altivec") == RAID_XOR_OK);
}

void put_byte(uint8_t byte)
{
	hypercall(H_PUT_TERM_CHAR, 0, 1, (size_t)byte << 56);
}

/* The time base runs at 512 MHz. */
unsigned long long now_ns(void)
{
	return __builtin_ppc_get_timebase() * 1000 / 512;
}

void power_off(void)
{
	/* Big-endian words: the call, two arguments and one result. */
	uint32_t call[6] = { __builtin_bswap32(POWER_OFF), 2 << 24, 1 << 24 };

	for (;;)
		hypercall(H_RTAS, (size_t)call, 0, 0);
}
