/* Runs the two examples at the top of docs/c.md, which xtask writes to the files included below. */

#include "raid_xor.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static unsigned char d0[4096], d1[4096], d2[4096], new_d1[4096], parity[4096], p[4096], q[4096];

static void raid5_example(void)
{
#include "raid5.inc"
}

static void raid6_example(void)
{
#include "raid6.inc"
}

int main(void)
{
	memset(d0, 0x01, 4096);
	memset(d1, 0x02, 4096);
	memset(d2, 0x10, 4096);
	memset(new_d1, 0x04, 4096);

	raid5_example();
	assert(parity[4095] == (0x01 ^ 0x04));
	raid6_example();
	assert(d0[4095] == 0x01 && d2[4095] == 0x10);
	assert(p[4095] == (0x01 ^ 0x04 ^ 0x10) && q[4095] == (0x01 ^ 0x08 ^ 0x40));
	return 0;
}
