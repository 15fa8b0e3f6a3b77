/* An xor.ko on the C library. It needs nothing of the kernel's Rust support. */

#include <asm/fpu/api.h>
#include <linux/module.h>
#include <linux/raid/xor.h>

#include "raid_xor.h"

static bool begin(uint32_t registers, size_t *token)
{
	if (!irq_fpu_usable())
		return false;
	kernel_fpu_begin();
	return true;
}

static void end(size_t token)
{
	kernel_fpu_end();
}

static const struct raid_xor_guard guard = {
	.registers = RAID_XOR_XMM | RAID_XOR_YMM | RAID_XOR_ZMM,
	.begin = begin,
	.end = end,
};

#ifdef MAX_XOR_BLOCKS
EXPORT_SYMBOL(xor_blocks);
void xor_blocks(unsigned int count, unsigned int bytes, void *dest, void **srcs)
#else
EXPORT_SYMBOL(xor_gen);
void xor_gen(void *dest, void **srcs, unsigned int count, unsigned int bytes)
#endif
{
	WARN_ON_ONCE(raid_xor_gen(dest, srcs, count, bytes) != RAID_XOR_OK);
}

static int __init start(void)
{
	if (raid_xor_init_with_guard(&guard) != RAID_XOR_OK)
		return -EINVAL;
	pr_info("xor: using %s\n", raid_xor_active_name());
	return 0;
}
module_init(start);

MODULE_DESCRIPTION("RAID parity by raid-xor's C library");
MODULE_LICENSE("Dual MIT/GPL");
