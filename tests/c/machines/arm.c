/* QEMU's Versatile board, with a 32-bit Arm CPU that has NEON. */

#include "kernel.h"

#define UART ((volatile uint32_t *)0x101F1000)
#define LOCK ((volatile uint32_t *)0x10000020)
#define RESET ((volatile uint32_t *)0x10000040)
#define COUNTER_24_MHZ ((volatile uint32_t *)0x1000005C)
#define CPACR_CP10 (3 << 20)

void unexpected_exception(void)
{
	finish("FAIL: an exception\n");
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
	unsigned long cpacr;

	__asm__ volatile("mrc p15, 0, %0, c1, c0, 2" : "=r"(cpacr));
	return (cpacr & CPACR_CP10) == CPACR_CP10;
}

void machine_checks(void) {}

void put_byte(uint8_t byte)
{
	*UART = byte;
}

unsigned long long now_ns(void)
{
	return *COUNTER_24_MHZ * 42ull;
}

void power_off(void)
{
	*LOCK = 0xA05F;
	for (;;)
		*RESET = 0x100;
}
