/* A PC in either mode, whose firmware is the kernel. */

#include "kernel.h"

#define CR0_TS (1 << 3)
#define CR4_OSFXSR (1 << 9)

/* The example in docs/c.md. */
extern const struct raid_xor_guard fxsave_guard;

#ifdef __x86_64__
#define RETURN_STACK_POINTER "lea 8(%rsp), %rax"
#else
#define RETURN_STACK_POINTER "lea 4(%esp), %eax"
#endif

/* This kernel has one CPU and no interrupts. */
__asm__(".pushsection .text\n"
	".globl kernel_main, second_cpu_main, interrupt, stack_pointer\n"
	"kernel_main: mov $stack_top, %esp\n"
	"	call kernel_start\n"
	"second_cpu_main: interrupt: ud2\n"
	"stack_pointer: " RETURN_STACK_POINTER "\n"
	"	ret\n"
	".popsection");

static void write_port(uint16_t port, uint8_t value)
{
	__asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static size_t read_cr0(void)
{
	size_t cr0;

	__asm__ volatile("mov %%cr0, %0" : "=r"(cr0));
	return cr0;
}

void machine_start(void)
{
	/* The fastest rate, and eight bits. */
	write_port(0x3FB, 0x80);
	write_port(0x3F8, 1);
	write_port(0x3F9, 0);
	write_port(0x3FB, 3);
}

void machine_init_raid_xor(void)
{
	raid_xor_enable_this_cpu();
	raid_xor_init();
	raid_xor_raid6_init();
}

bool vector_unit_is_open(void)
{
	size_t cr4;

	__asm__ volatile("mov %%cr4, %0" : "=r"(cr4));
	return cr4 & CR4_OSFXSR && !(read_cr0() & CR0_TS);
}

/* The manual's guard must cope with a closed unit, and an x87 exception that is waiting to trap, and
 * keep both. */
void machine_checks(void)
{
	const uint16_t trap_on_zero_divide = 0x37B, zero_divide_is_pending = 0x84;
	uint16_t status;

	REQUIRE(raid_xor_init_with_guard(&fxsave_guard) == RAID_XOR_OK);
	REQUIRE(raid_xor_raid6_init_with_guard(&fxsave_guard) == RAID_XOR_OK);
	REQUIRE(raid_xor_force("avx") == RAID_XOR_ERR_NAME);
	__asm__ volatile("fninit; fldcw %0; fldz; fld1; fdiv %%st(1)" : : "m"(trap_on_zero_divide));
	__asm__ volatile("mov %0, %%cr0" : : "r"(read_cr0() | CR0_TS));
	check_each_template();
	REQUIRE(!vector_unit_is_open());
	__asm__ volatile("clts; fnstsw %0" : "=a"(status));
	REQUIRE((status & zero_divide_is_pending) == zero_divide_is_pending);
}

void put_byte(uint8_t byte)
{
	uint8_t status = 0;

	write_port(0x3F8, byte);
	while (!(status & 0x40))
		__asm__ volatile("inb %1, %0" : "=a"(status) : "Nd"((uint16_t)0x3FD));
}

/* An emulator's cycles are near enough to nanoseconds. */
unsigned long long now_ns(void)
{
	return __builtin_ia32_rdtsc();
}

void power_off(void)
{
	/* QEMU's way, and then Bochs's. */
	write_port(0xF4, 0);
	for (const char *word = "Shutdown"; *word; word++)
		write_port(0x8900, *word);
	for (;;)
		__asm__ volatile("hlt");
}
