/* What the test kernel and each file in machines/ give each other. Like Linux and xv6, the kernel
 * has no standard headers. */

#include "raid_xor.h"

typedef _Bool bool;
typedef __SIZE_TYPE__ size_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
#define true 1
#define false 0
#define NULL ((void *)0)

#define REQUIRE(condition) ((condition) ? (void)0 : finish("FAIL: " #condition "\n"))

/* ---- From the kernel ---- */

/* A machine's start code zeroes .bss, points the stack pointer at `stack_top`, and calls this. */
_Noreturn void kernel_start(void);
_Noreturn void finish(const char *verdict);
void print(const char *text);
/* Checks every job on every template that is listed. */
void check_each_template(void);
bool equal(const uint8_t *a, const uint8_t *b, size_t len);

/* ---- From raid6.c ---- */

/* Checks every job on a stripe of `count` members, with the active template. */
void check_raid6_jobs(size_t count, size_t len);
void check_each_raid6_shape(void);

/* ---- From a machine ---- */

/* Gets the console ready. */
void machine_start(void);
/* Gives the vector unit to the stock guard, and runs both inits. */
void machine_init_raid_xor(void);
/* Whether the control registers let a user program reach the vector registers. */
bool vector_unit_is_open(void);
/* Whatever only this machine can show. It runs last. */
void machine_checks(void);
void put_byte(uint8_t byte);
unsigned long long now_ns(void);
_Noreturn void power_off(void);
/* The stack pointer of the caller. It must not itself write to the stack, but for its return. */
uint8_t *stack_pointer(void);
