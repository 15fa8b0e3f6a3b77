/* QEMU's LoongArch `virt` machine. */

#include "kernel.h"

#define UART ((volatile uint8_t *)0x1FE001E0)
#define SLEEP_CONTROL ((volatile uint8_t *)0x100E001C)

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
	unsigned long euen;

	__asm__ volatile("csrrd %0, 2" : "=r"(euen));
	return euen != 0;
}

void machine_checks(void) {}

void put_byte(uint8_t byte)
{
	*UART = byte;
}

unsigned long long now_ns(void)
{
	unsigned long ticks;

	__asm__ volatile("rdtime.d %0, $zero" : "=r"(ticks));
	return ticks * 10;
}

void power_off(void)
{
	for (;;)
		*SLEEP_CONTROL = 0x34;
}
