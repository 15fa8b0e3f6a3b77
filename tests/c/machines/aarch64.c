/* QEMU's AArch64 `virt` machine, for a kernel that reserves x18 and enforces BTI. */

#include "kernel.h"

#define UART ((volatile uint32_t *)0x09000000)
#define BRANCH_TARGET_EXCEPTION 0x0D
#define CPACR_FPEN (3 << 20)
#define PSCI_SYSTEM_OFF 0x84000008

/* As a kernel's pointer to its per-CPU data would be. */
register unsigned long per_cpu __asm__("x18");
#define PER_CPU 0x1818181818181818

int without_landing_pad(void);

void unexpected_exception(int class)
{
	finish(class == BRANCH_TARGET_EXCEPTION ? "FAIL: no landing pad\n" : "FAIL: an exception\n");
}

void machine_start(void)
{
	per_cpu = PER_CPU;
}

void machine_init_raid_xor(void)
{
	raid_xor_enable_this_cpu();
	raid_xor_init();
	raid_xor_raid6_init();
}

bool vector_unit_is_open(void)
{
	unsigned long cpacr;

	__asm__ volatile("mrs %0, cpacr_el1" : "=r"(cpacr));
	return (cpacr & CPACR_FPEN) == CPACR_FPEN;
}

void machine_checks(void)
{
	int (*volatile indirectly)(void) = without_landing_pad;

	REQUIRE(per_cpu == PER_CPU);
	/* So BTI was in force for all that went before. */
	REQUIRE(indirectly() == BRANCH_TARGET_EXCEPTION);
}

void put_byte(uint8_t byte)
{
	*UART = byte;
}

unsigned long long now_ns(void)
{
	unsigned long ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks * 16;
}

void power_off(void)
{
	for (;;)
		__asm__ volatile("mov x0, %0; hvc #0" : : "r"((unsigned long)PSCI_SYSTEM_OFF) : "x0");
}
