/* Stands in for each header of the C library where a bare-metal compiler has none.
   It only declares, since nothing of the suite is linked. */
#ifndef BLOATHOUND_LIBC_H
#define BLOATHOUND_LIBC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#else
#define static_assert _Static_assert
#endif

#define assert(condition) ((void)0)
#define PRId32 "d"
#define PRIi32 "i"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "lld"
#define PRIi64 "lli"
#define PRIu64 "llu"
#define PRIx64 "llx"

/* Errors, signals and jumps. */
enum { ENOENT = 2, EINTR = 4, EIO = 5, EAGAIN = 11, ENOMEM = 12, EINVAL = 22, ERANGE = 34 };
extern int errno;
typedef int sig_atomic_t;
typedef long long jmp_buf[20];
int setjmp(jmp_buf);
__attribute__((noreturn)) void longjmp(jmp_buf, int);

/* Memory, numbers and the process. */
#define EXIT_FAILURE 1
#define EXIT_SUCCESS 0
#define alloca __builtin_alloca
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t);
void free(void *), abort(void), exit(int), srand(unsigned);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
int abs(int), atoi(const char *), rand(void), system(const char *);
char *getenv(const char *);
long labs(long), atol(const char *), strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
double atof(const char *), strtod(const char *, char **);

/* Bytes, strings and letters. */
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t), *memchr(const void *, int, size_t);
int memcmp(const void *, const void *, size_t), strcoll(const char *, const char *);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
size_t strlen(const char *), strspn(const char *, const char *), strcspn(const char *, const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *);
char *strpbrk(const char *, const char *), *strdup(const char *), *strerror(int);
int isalnum(int), isalpha(int), iscntrl(int), isdigit(int), isgraph(int), islower(int), isprint(int);
int ispunct(int), isspace(int), isupper(int), isxdigit(int), tolower(int), toupper(int);
struct lconv { char *decimal_point; };
struct lconv *localeconv(void);

/* Files. */
#define EOF (-1)
#define BUFSIZ 1024
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
typedef struct File FILE;
typedef long off_t;
typedef int ssize_t;
extern FILE *stdin, *stdout, *stderr;
int printf(const char *, ...), fprintf(FILE *, const char *, ...), sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), vsnprintf(char *, size_t, const char *, va_list);
int vsprintf(char *, const char *, va_list), vprintf(const char *, va_list);
int vfprintf(FILE *, const char *, va_list), sscanf(const char *, const char *, ...);
FILE *fopen(const char *, const char *), *freopen(const char *, const char *, FILE *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
int fclose(FILE *), fflush(FILE *), feof(FILE *), ferror(FILE *), fseek(FILE *, long, int);
int fputc(int, FILE *), fputs(const char *, FILE *), putchar(int), getc(FILE *), fgetc(FILE *);
int remove(const char *), rename(const char *, const char *);
char *fgets(char *, int, FILE *);
long ftell(FILE *);

/* Mathematics. Each function is declared for `double`, and with an `f` for `float`. */
#define HUGE_VAL __builtin_huge_val()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define signbit __builtin_signbit
#define OF_ONE(name) double name(double); float name##f(float);
#define OF_TWO(name) double name(double, double); float name##f(float, float);
OF_ONE(ceil) OF_ONE(floor) OF_ONE(rint) OF_ONE(round) OF_ONE(trunc) OF_ONE(fabs)
OF_ONE(sin) OF_ONE(cos) OF_ONE(tan) OF_ONE(asin) OF_ONE(acos) OF_ONE(atan)
OF_ONE(exp) OF_ONE(log) OF_ONE(log2) OF_ONE(log10) OF_ONE(sqrt)
OF_TWO(atan2) OF_TWO(copysign) OF_TWO(fmax) OF_TWO(fmin) OF_TWO(fmod) OF_TWO(pow)
#undef OF_ONE
#undef OF_TWO
double frexp(double, int *), ldexp(double, int), modf(double, double *);
float frexpf(float, int *), ldexpf(float, int);

/* Time. */
#define CLOCKS_PER_SEC 100
typedef unsigned long clock_t;
typedef long long time_t;
struct timeval { time_t tv_sec; long tv_usec; };
struct tm { int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst; };
struct tm *gmtime(const time_t *), *localtime(const time_t *);
clock_t clock(void);
time_t time(time_t *);

#ifdef __cplusplus
}
#endif
#endif
