/* Runs the driver's first program on a simulated AVR, and says on the serial port how that ended. */
#define main unused_main
#include "driver.c"
#undef main

#include <avr/io.h>

static void end(const char *text) {
  UCSR0B = 1 << TXEN0;
  for (; *text; text++) {
    while (!(UCSR0A & 1 << UDRE0)) {}
    UDR0 = *text;
  }
  /* The simulator stops when nothing can wake the CPU. */
  __asm__ volatile("cli\n sleep");
}

void abort(void) { end("TRAP\n"); }

static char arena[12000];
static unsigned used;

void *aligned_alloc(unsigned alignment, unsigned size) {
  if (size > sizeof arena - used) end("FULL\n");
  used += size;
  return arena + used - size;
}

void *malloc(unsigned size) { return aligned_alloc(1, size); }
void free(void *block) {}

/* The driver leaves through `_exit` when the program calls a function that never returns. */
static void *next_input[5];
void __wrap__exit(int status) { __builtin_longjmp(next_input, 1); }
int printf(const char *format, ...) { return 0; }
int fflush(void *file) { return 0; }

int main(void) {
  for (bh_input = 0; bh_input < INPUTS; bh_input++) {
    used = 0;
    if (!__builtin_setjmp(next_input)) bh_run(0);
  }
  end("CLEAN\n");
}
