/*
 * What Rust cannot declare for raid6_pq.ko: its exports, and its parameter. The functions are in
 * raid6_entry_points.rs, and the tables in raid6_tables.rs.
 */

#include <linux/module.h>
#include <linux/raid/pq.h>

#include "template_parameter.h"

#if __has_include(<linux/raid/pq_tables.h>)

/* From Linux 7.2 on, callers import functions. */

#include <linux/raid/pq_tables.h>

bool raid6_can_xor_syndrome(void)
{
	return true;
}

EXPORT_SYMBOL_GPL(raid6_can_xor_syndrome);
EXPORT_SYMBOL_GPL(raid6_gen_syndrome);
EXPORT_SYMBOL_GPL(raid6_xor_syndrome);
EXPORT_SYMBOL_GPL(raid6_recov_2data);
EXPORT_SYMBOL_GPL(raid6_recov_datap);

#else

/* Before that, they import variables that point to functions. */

typeof(*raid6_call.gen_syndrome) raid6_gen_syndrome;
typeof(*raid6_call.xor_syndrome) raid6_xor_syndrome;
typeof(*raid6_2data_recov) raid6_recov_2data;
typeof(*raid6_datap_recov) raid6_recov_datap;

struct raid6_calls raid6_call = {
	.name = "raid-xor",
	.gen_syndrome = raid6_gen_syndrome,
	.xor_syndrome = raid6_xor_syndrome,
};
typeof(raid6_2data_recov) raid6_2data_recov = raid6_recov_2data;
typeof(raid6_datap_recov) raid6_datap_recov = raid6_recov_datap;

EXPORT_SYMBOL_GPL(raid6_call);
EXPORT_SYMBOL_GPL(raid6_2data_recov);
EXPORT_SYMBOL_GPL(raid6_datap_recov);

/* Callers pass this in place of a data block that is absent. */
const char raid6_empty_zero_page[PAGE_SIZE] __aligned(256) = {};
EXPORT_SYMBOL(raid6_empty_zero_page);

#endif

EXPORT_SYMBOL(raid6_gfmul);
EXPORT_SYMBOL(raid6_vgfmul);
EXPORT_SYMBOL(raid6_gfexp);
EXPORT_SYMBOL(raid6_gflog);
EXPORT_SYMBOL(raid6_gfinv);
EXPORT_SYMBOL(raid6_gfexi);

/*
 * Linux's KUnit test asks for a list of implementations. Ours has one entry, which runs the template
 * in use. The header is private, so a distribution's package of kernel headers lacks it.
 */
#if IS_ENABLED(CONFIG_RAID6_PQ_KUNIT_TEST) && __has_include(<raid6/algos.h>)

#include <kunit/visibility.h>
#include <raid6/algos.h>

const struct raid6_calls *raid6_algo_find(unsigned int index)
{
	static const struct raid6_calls only = {
		.name = "raid-xor",
		.gen_syndrome = raid6_gen_syndrome,
		.xor_syndrome = raid6_xor_syndrome,
	};

	return index == 0 ? &only : NULL;
}

const struct raid6_recov_calls *raid6_recov_algo_find(unsigned int index)
{
	static const struct raid6_recov_calls only = {
		.name = "raid-xor",
		.data2 = raid6_recov_2data,
		.datap = raid6_recov_datap,
	};

	return index == 0 ? &only : NULL;
}

EXPORT_SYMBOL_IF_KUNIT(raid6_algo_find);
EXPORT_SYMBOL_IF_KUNIT(raid6_recov_algo_find);

#endif
