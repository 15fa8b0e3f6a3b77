/* QEMU's `s390-ccw-virtio` machine. */

#include "kernel.h"

#define SCLP_WRITE_EVENT_MASK 0x780005
#define SCLP_WRITE_EVENT_DATA 0x760005
#define CR0_VECTOR (1 << 17)

void unexpected_trap(void)
{
	finish("FAIL: a trap\n");
}

/* QEMU completes the call at once. The block may not cross a page. */
static void call_sclp(unsigned long command, uint8_t *block)
{
	__asm__ volatile(".insn rre, 0xB2200000, %0, %1" : : "d"(command), "a"(block) : "cc", "memory");
}

void machine_start(void)
{
	/* Masks of four bytes. The second asks to send events for the ASCII console. */
	static _Alignas(32) uint8_t masks[28] = { [1] = 28, [11] = 4, [19] = 0x40 };

	call_sclp(SCLP_WRITE_EVENT_MASK, masks);
}

void machine_init_raid_xor(void)
{
	raid_xor_enable_this_cpu();
	raid_xor_init();
	raid_xor_raid6_init();
}

bool vector_unit_is_open(void)
{
	unsigned long cr0;

	__asm__ volatile("stctg %%c0, %%c0, %0" : "=Q"(cr0));
	return cr0 & CR0_VECTOR;
}

void machine_checks(void) {}

void put_byte(uint8_t byte)
{
	/* After the header comes one event of seven bytes, for the ASCII console. */
	static _Alignas(16) uint8_t block[16] = { [1] = 15, [9] = 7, [10] = 0x1A };

	block[14] = byte;
	call_sclp(SCLP_WRITE_EVENT_DATA, block);
}

unsigned long long now_ns(void)
{
	unsigned long long ticks;

	__asm__ volatile("stck %0" : "=Q"(ticks) : : "cc");
	return ticks / 4;
}

/* QEMU takes a disabled wait at this address for a clean shutdown. */
void power_off(void)
{
	static const unsigned long wait[2] = { 0x0002000180000000, 0xFFF };

	for (;;)
		__asm__ volatile("lpswe %0" : : "Q"(wait));
}
