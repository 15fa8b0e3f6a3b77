/* What Rust cannot declare for xor.ko: its export, and its parameter. */

#include <linux/module.h>
#include <linux/raid/xor.h>

#include "template_parameter.h"

#ifdef MAX_XOR_BLOCKS
EXPORT_SYMBOL(xor_blocks);
#else
EXPORT_SYMBOL(xor_gen);
#endif
