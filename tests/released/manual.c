/* The C of the manual of 0.2.0, and each call that its header documents, in a user program. It
 * must keep working as it is, with that header or today's: do not edit it. */

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include <raid_xor.h>

static unsigned char d0[4096], d1[4096], parity[4096], block[4096];
static size_t begun, ended;

static void first_example(void)
{
	raid_xor_enable_this_cpu(); /* on each CPU, unless your kernel turns vector state on itself */
	raid_xor_init();            /* once; on RISC-V, after raid_xor_assume_riscv_v() */
	printf("%s", raid_xor_report());

	void *stripe[] = { d0, d1, parity };
	size_t offset;

	raid_xor_parity(parity, stripe, 2, 4096);
	if (raid_xor_check(stripe, 3, 4096, &offset) == RAID_XOR_MISMATCH)
		printf("bad byte at %zu\n", offset);
}

static void check_jobs(void)
{
	const void *stripe[] = { d0, d1, parity };
	size_t offset;

	memset(d0, 0x0F, 4096);
	memset(d1, 0x55, 4096);
	assert(raid_xor_parity(parity, stripe, 2, 4096) == RAID_XOR_OK);
	assert(parity[0] == 0x5A && parity[4095] == 0x5A);

	memset(block, 0x33, 4096);
	assert(raid_xor_update(parity, d0, block, 4096) == RAID_XOR_OK);
	assert(raid_xor_gen(block, stripe + 1, 1, 4096) == RAID_XOR_OK);
	assert(d0[4095] == 0x33 && parity[4095] == 0x66 && !memcmp(block, parity, 4096));
	assert(raid_xor_check(stripe, 3, 4096, NULL) == RAID_XOR_OK);

	d1[1234] ^= 1;
	assert(raid_xor_check(stripe, 3, 4096, &offset) == RAID_XOR_MISMATCH && offset == 1234);

	assert(raid_xor_parity(NULL, stripe, 2, 4096) == RAID_XOR_ERR_NULL);
	assert(raid_xor_gen(d0 + 1, stripe, 2, 4095) == RAID_XOR_ERR_OVERLAP);
	assert(raid_xor_gen(block, stripe, 2, (size_t)-1) == RAID_XOR_ERR_LENGTH);
}

static bool begin(uint32_t registers, size_t *token)
{
	assert(registers == RAID_XOR_YMM);
	*token = ++begun;
	return true;
}

static void end(size_t token)
{
	assert(token == ++ended);
}

/* Each bit counts alone. */
static const struct raid_xor_guard only_ymm = { RAID_XOR_YMM, begin, end };

static unsigned long long now_ns(void)
{
	static unsigned long long now;

	return now += 1000000;
}

int main(void)
{
	static char scratch[RAID_XOR_CALIBRATION_SCRATCH];
	const char *name;
	bool has_avx = false;

	check_jobs();
	memset(parity, 0, 4096);
	first_example();
	assert(parity[0] == (0x33 ^ 0x55) && strstr(raid_xor_report(), raid_xor_active_name()));

	raid_xor_assume_all_cpus_enabled();
	raid_xor_assume_altivec();
	assert(raid_xor_calibrate(now_ns, scratch, sizeof(scratch)) == RAID_XOR_OK);
	assert(strstr(raid_xor_strerror(RAID_XOR_ERR_NULL), "null"));
	for (size_t index = 0; (name = raid_xor_template_name(index)); index++) {
		assert(raid_xor_force(name) == RAID_XOR_OK && !strcmp(raid_xor_active_name(), name));
		has_avx |= !strcmp(name, "avx");
		check_jobs();
	}

	assert(raid_xor_init_with_guard(&only_ymm) == RAID_XOR_OK);
	assert(raid_xor_force("sse") == RAID_XOR_ERR_NAME);
	check_jobs();
	assert(begun == ended && (begun > 0) == has_avx);
	return 0;
}
