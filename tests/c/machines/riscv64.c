/* QEMU's RISC-V `virt` machine, with V. */

#include "kernel.h"

#define UART ((volatile uint8_t *)0x10000000)
#define FINISHER ((volatile uint32_t *)0x100000)
#define STATUS_VS (3 << 9)

void unexpected_trap(void)
{
	finish("FAIL: a trap\n");
}

void machine_start(void) {}

void machine_init_raid_xor(void)
{
	raid_xor_assume_riscv_v();
#ifdef MACHINE_MODE
	raid_xor_init_riscv_m_mode();
	raid_xor_raid6_init_riscv_m_mode();
#else
	raid_xor_enable_this_cpu();
	raid_xor_init();
	raid_xor_raid6_init();
#endif
}

bool vector_unit_is_open(void)
{
	unsigned long status;

	__asm__ volatile("csrr %0, sstatus" : "=r"(status));
	return status & STATUS_VS;
}

void machine_checks(void) {}

void put_byte(uint8_t byte)
{
	*UART = byte;
}

unsigned long long now_ns(void)
{
	unsigned long ticks;

	__asm__ volatile("rdtime %0" : "=r"(ticks));
	return ticks * 100;
}

void power_off(void)
{
	for (;;)
		*FINISHER = 0x5555;
}
