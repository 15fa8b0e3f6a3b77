/* A freestanding C kernel that links libraid_xor.a, and runs it on one page of stack. It prints PASS
 * or FAIL on the console, and powers off. */

#include "kernel.h"
#include "painted.h"

#define LEN 4099
#define MAX_SOURCES 70

size_t job_stack, set_up_stack;

/* The kernel's own, which the library must neither clash with nor need. */
void *memcpy(void *to, const void *from, size_t len)
{
	for (size_t at = 0; at < len; at++)
		((volatile char *)to)[at] = ((const char *)from)[at];
	return to;
}

/* ---- The console and the command line ---- */

void print(const char *text)
{
	while (*text)
		put_byte(*text++);
}

static void print_number(size_t number)
{
	if (number >= 10)
		print_number(number / 10);
	put_byte('0' + number % 10);
}

void finish(const char *verdict)
{
	print(verdict);
	power_off();
}

/* xtask writes the case here: "setup=... choose=a,b usable=c,d ". */
static volatile char command_line[256] = "<command line>  ";

/* The rest of `text`, if it starts with `word`. */
static const volatile char *after(const volatile char *text, const char *word)
{
	while (*word && *text == *word)
		text++, word++;
	return *word ? NULL : text;
}

static const volatile char *list_named(const char *key)
{
	const volatile char *text = command_line;

	while (!after(text, key))
		text++;
	return after(text, key);
}

static bool list_has(const char *key, const char *name)
{
	for (const volatile char *text = list_named(key); *text != ' '; text++) {
		const volatile char *rest = after(text, name);

		if (rest && (text[-1] == '=' || text[-1] == ',') && (*rest == ',' || *rest == ' '))
			return true;
	}
	return false;
}

static size_t list_length(const char *key)
{
	size_t length = 0;

	for (const volatile char *text = list_named(key); *text != ' '; text++)
		length += text[1] == ',' || text[1] == ' ';
	return length;
}

static bool contains(const char *text, const char *word)
{
	while (*text && !after(text, word))
		text++;
	return *text;
}

/* ---- XOR's jobs ---- */

static uint8_t disks[5][LEN + 64], parity[LEN], block[LEN], expected[LEN];
static void *stripe[MAX_SOURCES + 1];

/* A stripe of `count` sources, which are the disks at several offsets, and then parity. */
static void lay_out_stripe(size_t count, size_t len)
{
	static uint32_t noise = 1;

	for (size_t disk = 0; disk < 5; disk++)
		for (size_t at = 0; at < len + 64; at++)
			disks[disk][at] = (noise = noise * 747796405 + 1) >> 24;
	stripe[0] = disks[0];
	for (size_t source = 1; source < count; source++)
		stripe[source] = disks[1 + source % 4] + source / 4;
	stripe[count] = parity;
	for (size_t at = 0; at < len; at++) {
		expected[at] = 0;
		for (size_t source = 0; source < count; source++)
			expected[at] ^= ((uint8_t *)stripe[source])[at];
	}
}

bool equal(const uint8_t *a, const uint8_t *b, size_t len)
{
	while (len && *a++ == *b++)
		len--;
	return !len;
}

static void check_jobs(size_t count, size_t len)
{
	size_t offset = 0;

	lay_out_stripe(count, len);
	REQUIRE(JOB(raid_xor_parity(parity, stripe, count, len)) == RAID_XOR_OK);
	REQUIRE(equal(parity, expected, len));

	/* Replace disk 0 with a copy of another, and then rebuild it. */
	REQUIRE(JOB(raid_xor_update(parity, disks[0], disks[1], len)) == RAID_XOR_OK);
	memcpy(block, parity, len);
	REQUIRE(JOB(raid_xor_gen(block, stripe + 1, count - 1, len)) == RAID_XOR_OK);
	REQUIRE(equal(block, disks[1], len) && equal(disks[0], disks[1], len));

	REQUIRE(JOB(raid_xor_gen(disks[0] + 1, stripe, count, len)) == RAID_XOR_ERR_OVERLAP);
	REQUIRE(JOB(raid_xor_parity(parity, stripe, count + 1, len)) == RAID_XOR_ERR_OVERLAP);
	REQUIRE(JOB(raid_xor_parity(NULL, stripe, count, len)) == RAID_XOR_ERR_NULL);
	REQUIRE(JOB(raid_xor_check(stripe, count + 1, len, NULL)) == RAID_XOR_OK);
	disks[0][len - 2] ^= 4;
	REQUIRE(JOB(raid_xor_check(stripe, count + 1, len, &offset)) == RAID_XOR_MISMATCH);
	REQUIRE(offset == len - 2);
}

/* One pass, several, and too short for a section: each takes another path, with another frame. */
static void check_each_shape(void)
{
	check_jobs(5, LEN);
	check_jobs(MAX_SOURCES, 700);
	check_jobs(2, 16);
}

void check_each_template(void)
{
	const char *name;

	for (size_t index = 0; (name = raid_xor_template_name(index)); index++) {
		REQUIRE(SET_UP(raid_xor_force(name)) == RAID_XOR_OK && raid_xor_active_name() == name);
		check_each_shape();
	}
	for (size_t index = 0; (name = raid_xor_raid6_template_name(index)); index++) {
		REQUIRE(SET_UP(raid_xor_raid6_force(name)) == RAID_XOR_OK);
		REQUIRE(raid_xor_raid6_active_name() == name);
		check_each_raid6_shape();
	}
}

/* ---- The stock guard ---- */

static size_t count_simd_templates(void)
{
	size_t count = 0;

	for (size_t index = 0; raid_xor_template_name(index); index++)
		count += list_has("usable=", raid_xor_template_name(index));
	return count;
}

/* All but "int". */
static size_t count_raid6_simd_templates(void)
{
	size_t count = 0;

	while (raid_xor_raid6_template_name(count + 1))
		count++;
	return count;
}

/* xtask checks RAID 6's choice, in its report. */
static void check_stock_guard(void)
{
	static uint8_t scratch[RAID_XOR_CALIBRATION_SCRATCH];

	REQUIRE(!*raid_xor_report() && !*raid_xor_raid6_report());
	SET_UP((machine_init_raid_xor(), 0));
	REQUIRE(!vector_unit_is_open());
	print(raid_xor_report());
	print(raid_xor_raid6_report());
	print("chosen: ");
	print(raid_xor_active_name());
	print("\n");
	REQUIRE(list_has("choose=", raid_xor_active_name()));
	REQUIRE(contains(raid_xor_report(), raid_xor_active_name()));
	REQUIRE(count_simd_templates() == list_length("usable="));

	REQUIRE(SET_UP(raid_xor_calibrate(now_ns, scratch, sizeof(scratch))) == RAID_XOR_OK);
	print(raid_xor_report());
	REQUIRE(list_has("choose=", raid_xor_active_name()) && !contains(raid_xor_report(), "failed"));

	check_each_template();
	raid_xor_assume_all_cpus_enabled();
	check_each_shape();
	REQUIRE(!vector_unit_is_open());
}

/* ---- The kernel's own guard ---- */

/* This kernel has no interrupts, and nothing of its own in the vector registers. So once the unit is
 * on, a guard has nothing to do. */
static uint32_t lendable;
static size_t begun, ended;

static bool count_begin(uint32_t registers, size_t *token)
{
	REQUIRE(registers == lendable);
	*token = ++begun;
	return true;
}

static void count_end(size_t token)
{
	REQUIRE(token == ++ended);
}

static bool opens_sections(void)
{
	size_t before = begun;

	check_jobs(2, 1024);
	REQUIRE(begun == ended);
	return begun > before;
}

static bool raid6_opens_sections(void)
{
	size_t before = begun;

	check_raid6_jobs(4, 512);
	REQUIRE(begun == ended);
	return begun > before;
}

static void init_with_counting_guard(void)
{
	struct raid_xor_guard guard = { lendable, count_begin, count_end };

	REQUIRE(SET_UP(raid_xor_init_with_guard(&guard)) == RAID_XOR_OK);
	REQUIRE(SET_UP(raid_xor_raid6_init_with_guard(&guard)) == RAID_XOR_OK);
	/* The library must have its own copies. */
	paint((uint8_t *)&guard, (uint8_t *)(&guard + 1));
}

/* Each bit alone must bring its own templates, and each template must come with one bit. */
static void check_each_guard_bit(void)
{
	size_t simd_templates = 0, raid6_templates_left = count_raid6_simd_templates();
	const char *name;

	for (lendable = 1; lendable; lendable <<= 1) {
		init_with_counting_guard();
		if (!count_simd_templates() && !count_raid6_simd_templates())
			continue;
		simd_templates += count_simd_templates();
		raid6_templates_left -= count_raid6_simd_templates();
		REQUIRE(opens_sections());
		REQUIRE(raid6_opens_sections() == (count_raid6_simd_templates() > 0));
		for (size_t index = 0; (name = raid_xor_template_name(index)); index++) {
			REQUIRE(raid_xor_force(name) == RAID_XOR_OK);
			REQUIRE(opens_sections() == list_has("usable=", name));
		}
	}
	REQUIRE(simd_templates == list_length("usable=") && raid6_templates_left == 0);
}

void kernel_start(void)
{
	paint(end, free_memory_end);
	paint(moat, stack_bottom);
	machine_start();

	check_each_shape();
	check_each_raid6_shape();
	check_stock_guard();
	print("stack: ");
	print_number(job_stack);
	print(" bytes for a job, ");
	print_number(set_up_stack);
	print(" for set-up\n");
	REQUIRE(job_stack <= RAID_XOR_MAX_STACK);

	raid_xor_enable_for_all_code();
	REQUIRE(vector_unit_is_open() == (list_length("usable=") > 0));
	check_each_guard_bit();
	machine_checks();
	REQUIRE(first_change(moat, stack_bottom) == stack_bottom);
	REQUIRE(first_change(end, free_memory_end) == free_memory_end);
	finish("PASS\n");
}
