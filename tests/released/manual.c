/* The C of the manual of 0.1.0, and each call that its header documents, in a user program. It
 * must keep working as it is, with that header or today's: do not edit it. */

#include <assert.h>
#include <string.h>

#include <raid_xor.h>

static unsigned char d0[4096], d1[4096], parity[4096], block[4096];
static size_t bad_byte, begun, ended;

static void report_bad_byte(size_t offset)
{
	bad_byte = offset;
}

static void check_jobs(void)
{
	const void *stripe[] = { d0, d1, parity };
	size_t offset;

	memset(d0, 0x0F, 4096);
	memset(d1, 0x55, 4096);
	bad_byte = 0;

	raid_xor_parity(parity, stripe, 2, 4096);
	if (raid_xor_check(stripe, 3, 4096, &offset) == RAID_XOR_MISMATCH)
		report_bad_byte(offset);
	assert(bad_byte == 0 && parity[0] == 0x5A && parity[4095] == 0x5A);

	memset(block, 0x33, 4096);
	assert(raid_xor_update(parity, d0, block, 4096) == RAID_XOR_OK);
	assert(raid_xor_gen(block, stripe + 1, 1, 4096) == RAID_XOR_OK);
	assert(d0[4095] == 0x33 && parity[4095] == 0x66 && !memcmp(block, parity, 4096));
	assert(raid_xor_check(stripe, 3, 4096, NULL) == RAID_XOR_OK);

	d1[1234] ^= 1;
	if (raid_xor_check(stripe, 3, 4096, &offset) == RAID_XOR_MISMATCH)
		report_bad_byte(offset);
	assert(bad_byte == 1234);

	assert(raid_xor_parity(NULL, stripe, 2, 4096) == RAID_XOR_ERR_NULL);
	assert(raid_xor_gen(d0 + 1, stripe, 2, 4095) == RAID_XOR_ERR_OVERLAP);
	assert(raid_xor_gen(block, stripe, 2, (size_t)-1) == RAID_XOR_ERR_LENGTH);
}

static bool begin(uint32_t registers, size_t *token)
{
	assert(registers == RAID_XOR_XMM);
	*token = ++begun;
	return true;
}

static void end(size_t token)
{
	assert(token == ++ended);
}

static const struct raid_xor_guard callbacks = { RAID_XOR_MMX | RAID_XOR_XMM, begin, end };

int main(void)
{
	check_jobs();

	raid_xor_assume_riscv_v();
	raid_xor_init();
	check_jobs();

	assert(raid_xor_init_with_guard(&callbacks) == RAID_XOR_OK);
	assert(raid_xor_force("avx") == RAID_XOR_ERR_NAME);
	assert(raid_xor_force("sse") == RAID_XOR_OK);
	assert(!strcmp(raid_xor_active_name(), "sse"));
	check_jobs();
	assert(begun > 0 && begun == ended);
	return 0;
}
