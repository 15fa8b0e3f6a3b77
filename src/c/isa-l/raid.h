/* ISA-L's four RAID functions, done by raid-xor's hosted library. They need no init call.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * `array` holds `vects` pointers to buffers of `len` bytes, at any alignment. Each function returns
 * 0 for a pass and 1 for a fail. A null pointer fails, as does a result that partly overlaps another
 * buffer; then nothing is written. A result may be exactly one of the sources. If `len` is 0 and
 * there are enough `vects`, a call passes without looking at `array`.
 *
 * The functions are static, so a program can also link ISA-L itself, for its CRCs and the rest. */

#ifndef RAID_XOR_ISA_L_RAID_H
#define RAID_XOR_ISA_L_RAID_H

#ifdef __cplusplus
extern "C" {
#endif

int raid_xor_isal_xor_gen(int vects, int len, void **array);
int raid_xor_isal_xor_check(int vects, int len, void **array);
int raid_xor_isal_pq_gen(int vects, int len, void **array);
int raid_xor_isal_pq_check(int vects, int len, void **array);

/* Sets the last buffer to the XOR of the others. `vects` must be 3 or more. */
static __inline int xor_gen(int vects, int len, void **array)
{
	return raid_xor_isal_xor_gen(vects, len, array);
}

/* Passes if the buffers XOR to zero. `vects` must be 2 or more. */
static __inline int xor_check(int vects, int len, void **array)
{
	return raid_xor_isal_xor_check(vects, len, array);
}

/* Sets the last two buffers to P and Q of the others. `vects` must be from 4 to 257, and `len` a
 * multiple of 32. */
static __inline int pq_gen(int vects, int len, void **array)
{
	return raid_xor_isal_pq_gen(vects, len, array);
}

/* Passes if the last two buffers are P and Q of the others. `vects` must be from 4 to 257, and `len`
 * a multiple of 16. */
static __inline int pq_check(int vects, int len, void **array)
{
	return raid_xor_isal_pq_check(vects, len, array);
}

#ifdef __cplusplus
}
#endif

#endif /* RAID_XOR_ISA_L_RAID_H */
