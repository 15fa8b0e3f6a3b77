/*
 * Counts md's calls of xor.ko and raid6_pq.ko, which are thus tested just as users build them. The
 * test renames the imports of md's async_*.ko modules to lead here.
 */

#include <linux/module.h>
#include <linux/raid/pq.h>
#include <linux/raid/xor.h>

/*
 * Defines counted_`name`, which calls `target`, and the parameter `counter`. Counts need not be
 * exact, so they take no lock.
 */
#define COUNT(counter, name, target, parameters, arguments) \
	static unsigned long counter;                       \
	module_param(counter, ulong, 0644);                 \
	void counted_##name parameters;                     \
	void counted_##name parameters                      \
	{                                                   \
		counter++;                                  \
		target arguments;                           \
	}                                                   \
	EXPORT_SYMBOL(counted_##name)

#ifdef MAX_XOR_BLOCKS
COUNT(xor, xor_blocks, xor_blocks, (unsigned int count, unsigned int bytes, void *dest, void **srcs),
      (count, bytes, dest, srcs));
#else
COUNT(xor, xor_gen, xor_gen, (void *dest, void **srcs, unsigned int count, unsigned int bytes),
      (dest, srcs, count, bytes));
#endif

/* Before Linux 7.2, callers import variables that point to the functions. */
#if !__has_include(<linux/raid/pq_tables.h>)
#define BY_POINTER
#define raid6_gen_syndrome raid6_call.gen_syndrome
#define raid6_xor_syndrome raid6_call.xor_syndrome
#define raid6_recov_2data raid6_2data_recov
#define raid6_recov_datap raid6_datap_recov
#endif

COUNT(gen_syndrome, raid6_gen_syndrome, raid6_gen_syndrome, (int disks, size_t bytes, void **ptrs),
      (disks, bytes, ptrs));
COUNT(xor_syndrome, raid6_xor_syndrome, raid6_xor_syndrome,
      (int disks, int start, int stop, size_t bytes, void **ptrs),
      (disks, start, stop, bytes, ptrs));
COUNT(recov_2data, raid6_recov_2data, raid6_recov_2data,
      (int disks, size_t bytes, int first, int second, void **ptrs),
      (disks, bytes, first, second, ptrs));
COUNT(recov_datap, raid6_recov_datap, raid6_recov_datap,
      (int disks, size_t bytes, int lost, void **ptrs), (disks, bytes, lost, ptrs));

#ifdef BY_POINTER
struct raid6_calls counted_raid6_call = {
	.gen_syndrome = counted_raid6_gen_syndrome,
	.xor_syndrome = counted_raid6_xor_syndrome,
};
typeof(raid6_2data_recov) counted_raid6_2data_recov = counted_raid6_recov_2data;
typeof(raid6_datap_recov) counted_raid6_datap_recov = counted_raid6_recov_datap;
EXPORT_SYMBOL(counted_raid6_call);
EXPORT_SYMBOL(counted_raid6_2data_recov);
EXPORT_SYMBOL(counted_raid6_datap_recov);
#endif

MODULE_DESCRIPTION("Counts calls of xor.ko and raid6_pq.ko");
MODULE_LICENSE("Dual MIT/GPL");
