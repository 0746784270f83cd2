/* The start of a program that runs under qemu-user, and the little of the C library that it may need.
   Two builds' outputs are only compared with each other, so printf ignores widths, and shows a double as its bits. */
typedef __SIZE_TYPE__ size_t;
#define WEAK __attribute__((weak))

#if defined __arm__
enum { WRITE = 4, SET_HANDLER = 174, EXIT = 248 };
__asm__(".text\n.thumb\n.syntax unified\n"
        ".global _start\n.thumb_func\n_start: mov r0, sp\n bl guest_start\n"
        ".thumb_func\nguest_call: push {r7, lr}\n ldr r7, [sp, #8]\n svc 0\n pop {r7, pc}\n");
#elif defined __aarch64__
enum { WRITE = 64, SET_HANDLER = 134, EXIT = 94 };
__asm__(".text\n.global _start\n_start: mov x0, sp\n bl guest_start\n"
        "guest_call: mov x8, x4\n svc 0\n ret\n");
#else
enum { WRITE = 64, SET_HANDLER = 134, EXIT = 94 };
__asm__(".text\n.global _start\n_start: mv a0, sp\n call guest_start\n"
        "guest_call: mv a7, a4\n ecall\n ret\n");
#endif

long guest_call(long first, long second, long third, long fourth, long number);
int main(int count, char **arguments);

static char unwritten[1024];
static size_t unwritten_bytes, printed_bytes;

static void flush(void) {
  guest_call(1, (long)unwritten, unwritten_bytes, 0, WRITE);
  unwritten_bytes = 0;
}

static void put(char letter) {
  if (unwritten_bytes == sizeof unwritten) flush();
  unwritten[unwritten_bytes++] = letter;
  printed_bytes++;
}

static void leave(int status) { guest_call(status, 0, 0, 0, EXIT); }

/* In the sandbox qemu can't pass a signal on to itself, so the status tells of it, as a shell's does. */
static void die_of(int signal) {
  static const char mark[] = "died of a signal\n";
  guest_call(2, (long)mark, sizeof mark - 1, 0, WRITE);
  leave(128 + signal);
}

/* What this file can't do rightly ends the run, which then proves nothing. */
static void give_up(void) { die_of(6); }

/* The linker gathers the constructors and the destructors between these. */
typedef void (*Hook)(void);
extern Hook __init_array_start[], __init_array_end[], __fini_array_start[], __fini_array_end[];

static void finish(int status) {
  for (Hook *hook = __fini_array_end; hook != __fini_array_start;) (*--hook)();
  flush();
  leave(status);
}

void guest_start(long *stack) {
  enum { FIRST_FAULT = 4, LAST_FAULT = 11, BYTES_OF_MASK = 8 };
  static long action[8];
  action[0] = (long)die_of;
  for (int signal = FIRST_FAULT; signal <= LAST_FAULT; signal++)
    guest_call(signal, (long)action, 0, BYTES_OF_MASK, SET_HANDLER);

  for (Hook *hook = __init_array_start; hook != __init_array_end; hook++) (*hook)();
  finish(main(stack[0], (char **)(stack + 1)));
}

/* Ending */

WEAK void _exit(int status) { leave(status); }
WEAK void exit(int status) { finish(status); }
WEAK void abort(void) { die_of(6); }
WEAK int raise(int signal) { return die_of(signal), 0; }
WEAK void __stack_chk_fail(void) { die_of(6); }
WEAK long __stack_chk_guard;

/* Printing */

static void put_text(const char *text, size_t most) {
  while (most-- && *text) put(*text++);
}

static void put_number(unsigned long long number, unsigned base) {
  if (number >= base) put_number(number / base, base);
  put("0123456789abcdef"[number % base]);
}

static int is_among(char letter, const char *letters) {
  while (*letters && *letters != letter) letters++;
  return *letters != 0;
}

static int read_number(const char *text, const char **end) {
  int number = 0;
  for (; is_among(*text, "0123456789"); text++) number = number * 10 + *text - '0';
  *end = text;
  return number;
}

WEAK int printf(const char *format, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, format);
  size_t printed_before = printed_bytes;

  for (; *format; format++) {
    if (*format != '%') {
      put(*format);
      continue;
    }

    while (is_among(*++format, "0123456789+-# *"))
      if (*format == '*') __builtin_va_arg(rest, int);

    size_t precision = -1;
    if (format[0] == '.' && format[1] == '*') {
      precision = __builtin_va_arg(rest, int);
      format += 2;
    } else if (*format == '.') {
      precision = read_number(format + 1, &format);
    }

    int longs = 0;
    for (; is_among(*format, "hlztj"); format++) longs += is_among(*format, "lzt") + 2 * (*format == 'j');

    if (*format == 's' && !longs) {
      put_text(__builtin_va_arg(rest, const char *), precision);
    } else if (*format == 'c') {
      put(__builtin_va_arg(rest, int));
    } else if (is_among(*format, "aAeEfFgG")) {
      union { double value; unsigned long long bits; } number = {__builtin_va_arg(rest, double)};
      put_number(number.value == number.value ? number.bits : 1, 16);
    } else if (is_among(*format, "diouxXp")) {
      unsigned long long number = longs > 1 ? __builtin_va_arg(rest, unsigned long long)
                                : longs ? __builtin_va_arg(rest, unsigned long)
                                        : __builtin_va_arg(rest, unsigned);
      put_number(number, is_among(*format, "diu") ? 10 : 16);
    } else if (*format == '%') {
      put('%');
    } else {
      give_up();
    }
  }
  __builtin_va_end(rest);
  return printed_bytes - printed_before;
}

WEAK int putchar(int letter) { return put(letter), letter; }
WEAK int puts(const char *text) { return put_text(text, -1), put('\n'), 0; }
WEAK int fflush(void *stream) { return flush(), 0; }

/* It reads only what a driver asks of it. */
WEAK int sscanf(const char *text, const char *format, ...) {
  static const char known[] = "%d:%d";
  for (size_t at = 0; at < sizeof known; at++)
    if (format[at] != known[at]) give_up();

  __builtin_va_list rest;
  __builtin_va_start(rest, format);
  *__builtin_va_arg(rest, int *) = read_number(text, &text);
  *__builtin_va_arg(rest, int *) = read_number(text + 1, &text);
  __builtin_va_end(rest);
  return 2;
}

/* Memory, which is never used twice and so starts as zeros */

static void *allocate(size_t bytes) {
  enum { ALIGNMENT = 64 };
  static _Alignas(ALIGNMENT) char heap[64 << 20];
  static size_t used;

  if (bytes > sizeof heap - used) return 0;
  void *block = heap + used;
  used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  return block;
}

WEAK void *malloc(size_t bytes) { return allocate(bytes); }
WEAK void *calloc(size_t count, size_t bytes) { return allocate(count * bytes); }
WEAK void *aligned_alloc(size_t alignment, size_t bytes) { return allocate(bytes); }
WEAK void free(void *block) {}

/* Bytes and strings */

typedef unsigned char byte;

WEAK void *memmove(byte *to, const byte *from, size_t bytes) {
  if (to < from)
    for (size_t at = 0; at < bytes; at++) to[at] = from[at];
  else
    while (bytes--) to[bytes] = from[bytes];
  return to;
}

WEAK void *memset(byte *to, int value, size_t bytes) {
  while (bytes--) to[bytes] = value;
  return to;
}

WEAK int memcmp(const byte *left, const byte *right, size_t bytes) {
  for (size_t at = 0; at < bytes; at++)
    if (left[at] != right[at]) return left[at] - right[at];
  return 0;
}

WEAK const void *memchr(const byte *from, int value, size_t bytes) {
  for (; bytes--; from++)
    if (*from == (byte)value) return from;
  return 0;
}

WEAK size_t strlen(const byte *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

WEAK int strncmp(const byte *left, const byte *right, size_t most) {
  size_t with_end = strlen(left) + 1;
  return memcmp(left, right, most < with_end ? most : with_end);
}

WEAK void *strncpy(byte *to, const byte *from, size_t bytes) {
  for (size_t at = 0; at < bytes; at++) to[at] = *from ? *from++ : 0;
  return to;
}

WEAK void *memcpy(byte *to, const byte *from, size_t bytes) { return memmove(to, from, bytes); }
WEAK int bcmp(const byte *left, const byte *right, size_t bytes) { return memcmp(left, right, bytes); }
WEAK int strcmp(const byte *left, const byte *right) { return strncmp(left, right, -1); }
WEAK void *strcpy(byte *to, const byte *from) { return memmove(to, from, strlen(from) + 1); }
WEAK void *stpcpy(byte *to, const byte *from) { return strcpy(to, from), to + strlen(to); }
WEAK void *strcat(byte *to, const byte *from) { return strcpy(to + strlen(to), from), to; }
WEAK const void *strchr(const byte *text, int letter) { return memchr(text, letter, strlen(text) + 1); }

WEAK int abs(int number) { return number < 0 ? -number : number; }
WEAK long labs(long number) { return number < 0 ? -number : number; }
WEAK long long llabs(long long number) { return number < 0 ? -number : number; }

/* ARM's own names for these, which clang calls. The suffix promises an alignment. */
#ifdef __arm__
#define FOR_ALIGNMENT(suffix)                                                                                \
  WEAK void __aeabi_memcpy##suffix(byte *to, const byte *from, size_t bytes) { memmove(to, from, bytes); }  \
  WEAK void __aeabi_memmove##suffix(byte *to, const byte *from, size_t bytes) { memmove(to, from, bytes); } \
  WEAK void __aeabi_memset##suffix(byte *to, size_t bytes, int value) { memset(to, value, bytes); }         \
  WEAK void __aeabi_memclr##suffix(byte *to, size_t bytes) { memset(to, 0, bytes); }

FOR_ALIGNMENT()
FOR_ALIGNMENT(4)
FOR_ALIGNMENT(8)

/* Nothing is thrown, but the tables for unwinding name these. */
WEAK void __aeabi_unwind_cpp_pr0(void) {}
WEAK void __aeabi_unwind_cpp_pr1(void) {}
#endif
