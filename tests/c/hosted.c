/* A user program, in the part of C that is also C++. It prints the templates that init chose. */

#include <raid_xor.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define LEN 4099

static uint8_t d0[LEN], d1[LEN], parity[LEN];

static void check_raid6(void)
{
	static uint8_t q[LEN];
	unsigned char *stripe[] = { d0, d1, parity, q };
	struct raid_xor_mismatch bad[2];
	size_t bad_count;

	raid_xor_raid6_init();
	assert(strstr(raid_xor_raid6_report(), raid_xor_raid6_active_name()));
	memset(d1, 0x55, LEN);
	assert(raid_xor_raid6_generate(parity, q, stripe, 2, LEN) == RAID_XOR_OK);
	assert(parity[LEN - 1] == 0x5A && q[LEN - 1] == (0x0F ^ 0xAA));

	d1[600] ^= 1;
	assert(raid_xor_raid6_mismatches(stripe, 4, LEN, 512, bad, 2, &bad_count) == RAID_XOR_MISMATCH);
	assert(bad_count == 1 && bad[0].offset == 512 && bad[0].suspect == 1);
	assert(raid_xor_raid6_recover(stripe, 4, &bad[0].suspect, 1, LEN) == RAID_XOR_OK);
	assert(d1[600] == 0x55 && raid_xor_raid6_check(stripe, 4, LEN, NULL) == RAID_XOR_OK);
}

int main(void)
{
	/* Programs keep their buffers in all of these. None may need a cast. */
	void *plain[] = { d0, d1, parity };
	const void *constant[] = { d0, d1, parity };
	unsigned char *bytes[] = { d0, d1, parity };
	const unsigned char *constant_bytes[] = { d0, d1, parity };
	size_t offset = 0;

	raid_xor_enable_this_cpu();
	raid_xor_enable_for_all_code();
	raid_xor_assume_all_cpus_enabled();
	raid_xor_init();
	assert(strstr(raid_xor_report(), raid_xor_active_name()));

	memset(d0, 0x0F, LEN);
	memset(d1, 0x55, LEN);
	assert(raid_xor_parity(parity, plain, 2, LEN) == RAID_XOR_OK);
	for (size_t at = 0; at < LEN; at++)
		assert(parity[at] == 0x5A);
	d1[LEN - 1] ^= 1;
	assert(raid_xor_check(constant, 3, LEN, &offset) == RAID_XOR_MISMATCH && offset == LEN - 1);
	assert(strstr(raid_xor_strerror(raid_xor_gen(d0, NULL, 1, LEN)), "null"));

	assert(raid_xor_parity(parity, bytes, 2, LEN) == RAID_XOR_OK);
	assert(raid_xor_check(constant_bytes, 3, LEN, NULL) == RAID_XOR_OK);
#ifdef __cplusplus
	/* A job's name is not an overload set. */
	auto job = offset ? raid_xor_parity : raid_xor_gen;

	assert(job(parity, plain, 2, LEN) == RAID_XOR_OK);
	assert(::raid_xor_check(bytes, 3, LEN, nullptr) == RAID_XOR_OK);
#else
	assert(raid_xor_check((const void *[]){ d0, d1, parity }, 3, LEN, NULL) == RAID_XOR_OK);
#endif
	check_raid6();
	printf("%s %s\n", raid_xor_active_name(), raid_xor_raid6_active_name());
	return 0;
}
