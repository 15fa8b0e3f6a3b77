/* A program for ISA-L, which knows nothing of raid-xor. For each call it prints whether that passed,
 * and a hash of every buffer afterwards. It is in the part of C that is also C++. */

#include <isa-l/raid.h>

#include <stdint.h>
#include <stdio.h>

#define MAX_VECTS 257
#define STRIDE 4224 /* The longest buffer, and room after it that must not change. */
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

static unsigned char memory[MAX_VECTS][STRIDE] __attribute__((aligned(64)));
static void *array[MAX_VECTS];
static int vects, len;

/* The bytes of each buffer that are filled and hashed. */
#define WATCHED (len + 64)

static void fill(void)
{
	static uint32_t noise = 1;

	for (int vect = 0; vect < vects; vect++) {
		array[vect] = memory[vect];
		for (int at = 0; at < WATCHED; at++)
			memory[vect][at] = (unsigned char)((noise = noise * 747796405 + 1) >> 24);
	}
}

static void call(const char *what, int (*function)(int, int, void **))
{
	const char *verdict = function(vects, len, array) ? "fail" : "pass";
	uint32_t hash = 0;

	for (int vect = 0; vect < vects; vect++)
		for (int at = 0; at < WATCHED; at++)
			hash = (hash ^ memory[vect][at]) * 16777619 + 1;
	printf("%s vects=%d len=%d %s %08x\n", what, vects, len, verdict, (unsigned)hash);
}

/* Checks the stripe as it is, and then with one bad bit in its first, middle and last two buffers. */
static void check_clean_and_spoiled(const char *what, int (*check)(int, int, void **))
{
	const int spoiled[] = { 0, vects / 2, vects - 2, vects - 1 };

	call(what, check);
	for (size_t index = 0; index < COUNT_OF(spoiled) && vects > 1 && len > 0; index++) {
		unsigned char *byte = &memory[spoiled[index]][index % 2 ? len - 1 : 0];

		*byte ^= 0x10;
		call(what, check);
		*byte ^= 0x10;
	}
}

static void try_in_place(void)
{
	fill();
	array[0] = array[vects - 1];
	call("xor_gen into its first source", xor_gen);
	array[vects - 2] = array[vects - 1];
	call("xor_gen into two sources", xor_gen);

	fill();
	array[0] = array[vects - 2];
	array[1] = array[vects - 1];
	call("pq_gen into its sources", pq_gen);
	fill();
	array[vects - 2] = array[vects - 1];
	call("pq_gen with one buffer for P and Q", pq_gen);
}

int main(void)
{
	const int counts[] = { 0, 1, 2, 3, 4, 5, 10, 33, MAX_VECTS };
	const int lengths[] = { 0, 1, 8, 16, 32, 48, 96, 1001, 4128 };

	for (size_t count = 0; count < COUNT_OF(counts); count++) {
		for (size_t length = 0; length < COUNT_OF(lengths); length++) {
			vects = counts[count];
			len = lengths[length];
			fill();
			call("xor_gen", xor_gen);
			check_clean_and_spoiled("xor_check", xor_check);

			/* pq_check takes multiples of 16, which pq_gen can only make a part of. */
			len = (len + 31) / 32 * 32;
			fill();
			call("pq_gen", pq_gen);
			len = lengths[length];
			check_clean_and_spoiled("pq_check", pq_check);
			/* Whether ISA-L takes an odd multiple of 16 depends on the CPU. */
			if (len % 32 == 16)
				continue;
			fill();
			call("pq_gen", pq_gen);
			if (vects >= 4)
				try_in_place();
		}
	}
	return 0;
}
