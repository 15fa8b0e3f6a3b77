/* The Rust guest's start code, tests/boot/src/x86/boot.s, for a kernel with no interrupts. */

#ifdef __x86_64__
.set LONG_MODE, 1
#else
.set LONG_MODE, 0
#endif
.set VECTORS, 0
.include "boot.s"
