/* The kernel's checks of RAID 6's jobs. */

#include "kernel.h"
#include "painted.h"

#define MAX_MEMBERS 257
#define ROOM 30000

static uint8_t memory[ROOM], expected[ROOM], block[ROOM / 4];
static uint8_t *members[MAX_MEMBERS];

static uint8_t times_two(uint8_t byte)
{
	return byte << 1 ^ (byte & 0x80 ? 0x1D : 0);
}

/* Lays `count` members end to end in `memory`, and in `expected` the same with the right P and Q. */
static void lay_out_stripe(size_t count, size_t len)
{
	static uint32_t noise = 6;

	REQUIRE(count * len <= ROOM);
	for (size_t at = 0; at < count * len; at++)
		memory[at] = expected[at] = (noise = noise * 747796405 + 1) >> 24;
	for (size_t member = 0; member < count; member++)
		members[member] = memory + member * len;
	for (size_t at = 0; at < len; at++) {
		uint8_t p = 0, q = 0;

		for (size_t data = count - 2; data--;) {
			p ^= members[data][at];
			q = times_two(q) ^ members[data][at];
		}
		expected[(count - 2) * len + at] = p;
		expected[(count - 1) * len + at] = q;
	}
}

void check_raid6_jobs(size_t count, size_t len)
{
	size_t p = count - 2, q = count - 1, last_data = count - 3;
	size_t losses[][2] = { { 1, 0 }, { last_data, p }, { q, 0 } };
	struct raid_xor_mismatch bad[2];
	size_t offset = 0, bad_count = 0;

	lay_out_stripe(count, len);
	REQUIRE(JOB(raid_xor_raid6_generate(members[p], members[q], members, count - 2, len)) == RAID_XOR_OK);
	REQUIRE(equal(memory, expected, count * len));

	for (size_t index = 0; index < sizeof(losses) / sizeof(*losses); index++) {
		paint(members[losses[index][0]], members[losses[index][0]] + len);
		paint(members[losses[index][1]], members[losses[index][1]] + len);
		REQUIRE(JOB(raid_xor_raid6_recover(members, count, losses[index], 2, len)) == RAID_XOR_OK);
		REQUIRE(equal(memory, expected, count * len));
	}

	/* A scrub finds a spoiled member, and repairs it. */
	members[last_data][len - 2] ^= 4;
	REQUIRE(JOB(raid_xor_raid6_check(members, count, len, &offset)) == RAID_XOR_MISMATCH);
	REQUIRE(JOB(raid_xor_raid6_mismatches(members, count, len, 512, bad, 2, &bad_count)) == RAID_XOR_MISMATCH);
	REQUIRE(offset == len - 2 && bad_count == 1);
	REQUIRE(bad[0].offset == offset / 512 * 512 && bad[0].suspect == last_data);
	REQUIRE(JOB(raid_xor_raid6_recover(members, count, &bad[0].suspect, 1, len)) == RAID_XOR_OK);
	REQUIRE(equal(memory, expected, count * len));

	paint(block, block + len);
	REQUIRE(JOB(raid_xor_raid6_update(members[p], members[q], last_data, members[last_data], block, len)) ==
		RAID_XOR_OK);
	members[last_data] = block;
	REQUIRE(JOB(raid_xor_raid6_check(members, count, len, NULL)) == RAID_XOR_OK);
}

/* A usual stripe with ragged ends, the widest, and one too short for a section. */
void check_each_raid6_shape(void)
{
	check_raid6_jobs(6, 2051);
	check_raid6_jobs(MAX_MEMBERS, 100);
	check_raid6_jobs(3, 16);
}
