/* Memory that is filled with a pattern, to see later how much of it was used. */

#define PAINT 0xA5

extern uint8_t end[], free_memory_end[], moat[], stack_bottom[], stack_top[];

/* Inlined, so that they have no frame in the stack that they paint and read. */
static inline __attribute__((always_inline)) void paint(volatile uint8_t *from, uint8_t *to)
{
	while (from < to)
		*from++ = PAINT;
}

static inline __attribute__((always_inline)) uint8_t *first_change(uint8_t *from, uint8_t *to)
{
	while (from < to && *(volatile uint8_t *)from == PAINT)
		from++;
	return from;
}

/* Evaluates a call, and raises `deepest` to the bytes of stack that it took. */
#define MEASURED(deepest, call) __extension__({ \
	uint8_t *top = stack_pointer(); \
	paint(stack_bottom, top); \
	int result = (call); \
	size_t depth = top - first_change(stack_bottom, top); \
	deepest = depth > deepest ? depth : deepest; \
	result; \
})

extern size_t job_stack, set_up_stack;
#define JOB(call) MEASURED(job_stack, call)
#define SET_UP(call) MEASURED(set_up_stack, call)
