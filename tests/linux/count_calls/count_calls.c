/*
 * Counts md's calls of xor.ko, which is thus tested just as users build it. The test renames the
 * import in async_xor.ko to lead here.
 */

#include <linux/module.h>
#include <linux/raid/xor.h>

/* Only one thread of md does XOR. */
static unsigned long calls;
module_param(calls, ulong, 0644);

#ifdef MAX_XOR_BLOCKS
typeof(xor_blocks) counted_xor;
void counted_xor(unsigned int count, unsigned int bytes, void *dest, void **srcs)
{
	calls++;
	xor_blocks(count, bytes, dest, srcs);
}
#else
typeof(xor_gen) counted_xor;
void counted_xor(void *dest, void **srcs, unsigned int count, unsigned int bytes)
{
	calls++;
	xor_gen(dest, srcs, count, bytes);
}
#endif
EXPORT_SYMBOL(counted_xor);

MODULE_DESCRIPTION("Counts calls of xor.ko");
MODULE_LICENSE("Dual MIT/GPL");
