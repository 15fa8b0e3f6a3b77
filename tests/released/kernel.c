/* A freestanding x86 kernel that does what the manual of 0.2.0 shows. It must keep working as it is,
 * with that header or today's: do not edit it. It prints PASS or FAIL, and powers off. */

#include "raid_xor.h"

#define LEN 4099
#define SOURCES 5

/* The kernel's own, which the library must neither clash with nor need. */
void *memcpy(void *to, const void *from, size_t len)
{
	for (size_t at = 0; at < len; at++)
		((volatile char *)to)[at] = ((const char *)from)[at];
	return to;
}

static void write_port(uint16_t port, uint8_t value)
{
	__asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static void print(const char *text)
{
	for (; *text; text++) {
		uint8_t status = 0;

		write_port(0x3F8, *text);
		while (!(status & 0x40))
			__asm__ volatile("inb %1, %0" : "=a"(status) : "Nd"((uint16_t)0x3FD));
	}
}

static _Noreturn void finish(const char *verdict)
{
	print(verdict);
	write_port(0xF4, 0);
	for (const char *word = "Shutdown"; *word; word++)
		write_port(0x8900, *word);
	for (;;)
		__asm__ volatile("hlt");
}

#define REQUIRE(condition) ((condition) ? (void)0 : finish("FAIL: " #condition "\n"))

static uint8_t disks[SOURCES][LEN], parity[LEN], block[LEN];

static void check_jobs(void)
{
	void *stripe[SOURCES + 1] = { [SOURCES] = parity };
	static uint32_t noise = 1;
	size_t offset = 0;

	for (int disk = 0; disk < SOURCES; disk++) {
		stripe[disk] = disks[disk];
		for (size_t at = 0; at < LEN; at++)
			disks[disk][at] = (noise = noise * 747796405 + 1) >> 24;
	}
	REQUIRE(raid_xor_parity(parity, stripe, SOURCES, LEN) == RAID_XOR_OK);
	for (size_t at = 0; at < LEN; at++)
		REQUIRE(parity[at] == (disks[0][at] ^ disks[1][at] ^ disks[2][at] ^ disks[3][at] ^ disks[4][at]));

	/* Replace disk 0 with a copy of disk 1, and then rebuild it. */
	REQUIRE(raid_xor_update(parity, disks[0], disks[1], LEN) == RAID_XOR_OK);
	memcpy(block, parity, LEN);
	REQUIRE(raid_xor_gen(block, stripe + 1, SOURCES - 1, LEN) == RAID_XOR_OK);
	for (size_t at = 0; at < LEN; at++)
		REQUIRE(block[at] == disks[1][at] && block[at] == disks[0][at]);

	REQUIRE(raid_xor_gen(disks[2] + 1, stripe, SOURCES, LEN - 1) == RAID_XOR_ERR_OVERLAP);
	REQUIRE(raid_xor_parity(NULL, stripe, SOURCES, LEN) == RAID_XOR_ERR_NULL);
	REQUIRE(raid_xor_check(stripe, SOURCES + 1, LEN, NULL) == RAID_XOR_OK);
	disks[3][4097] ^= 4;
	REQUIRE(raid_xor_check(stripe, SOURCES + 1, LEN, &offset) == RAID_XOR_MISMATCH && offset == 4097);
}

/* From guard.c. */
extern const struct raid_xor_guard fxsave_guard;

/* That guard is for a kernel that keeps the FPU on. */
static void turn_fpu_on(void)
{
	__asm__ volatile("clts");
}

/* xtask writes the case here: "setup= choose=NAME ...". */
static volatile char command_line[256] = "<command line>  ";

static bool is_expected(const char *name)
{
	const volatile char *expected = command_line + sizeof("setup= choose=") - 1;

	while (*name && *name == *expected)
		name++, expected++;
	return !*name && *expected == ' ';
}

void kernel_main(void)
{
	write_port(0x3FB, 0x80);
	write_port(0x3F8, 1);
	write_port(0x3F9, 0);
	write_port(0x3FB, 3);
	check_jobs();

	raid_xor_enable_this_cpu();
	raid_xor_init();
	print(raid_xor_report());
	print("chosen: ");
	print(raid_xor_active_name());
	print("\n");
	REQUIRE(is_expected(raid_xor_active_name()));
	check_jobs();

	turn_fpu_on();
	REQUIRE(raid_xor_init_with_guard(&fxsave_guard) == RAID_XOR_OK);
	REQUIRE(raid_xor_force("avx") == RAID_XOR_ERR_NAME);
	REQUIRE(raid_xor_force("sse") == RAID_XOR_OK);
	check_jobs();
	finish("PASS\n");
}

/* boot.s names these, but this kernel has one CPU and no interrupts. */
void second_cpu_main(void) {}
void interrupt(void) {}
