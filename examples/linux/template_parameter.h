/* The `template=` parameter, which Rust cannot declare in Linux 6.12. startup.rs reads it. */

#include <linux/module.h>

char *requested_template_name = "";
module_param_named(template, requested_template_name, charp, 0444);
MODULE_PARM_DESC(template, "the implementation to use, by name (default: the best)");
