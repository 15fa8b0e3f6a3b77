/* What Rust cannot declare in every kernel that this module serves: an export, and a parameter. */

#include <linux/module.h>
#include <linux/raid/xor.h>

#ifdef MAX_XOR_BLOCKS
EXPORT_SYMBOL(xor_blocks);
#else
EXPORT_SYMBOL(xor_gen);
#endif

char *xor_template_name = "";
module_param_named(template, xor_template_name, charp, 0444);
MODULE_PARM_DESC(template, "the template to use, such as sse (default: the best)");
