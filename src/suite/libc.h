/* Stands in for each header of the C library where a bare-metal compiler has none.
   It only declares, since nothing of the suite is linked. */
#ifndef BLOATHOUND_LIBC_H
#define BLOATHOUND_LIBC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define assert(condition) ((void)0)
#define static_assert _Static_assert
#define EOF (-1)
#define BUFSIZ 1024
#define EXIT_FAILURE 1
#define EXIT_SUCCESS 0
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define PRIu32 "u"
#define PRId32 "d"
#define PRIx32 "x"
#define HUGE_VAL __builtin_huge_val()
#define isnan __builtin_isnan
#define isinf __builtin_isinf

typedef struct File FILE;
typedef long long time_t;
extern FILE *stdin, *stdout, *stderr;
extern int errno;

void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t);
void free(void *), abort(void), exit(int);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
int abs(int), atoi(const char *), rand(void);
long labs(long), strtol(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
double strtod(const char *, char **);

void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t), *memchr(const void *, int, size_t);
int memcmp(const void *, const void *, size_t);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
size_t strlen(const char *), strspn(const char *, const char *), strcspn(const char *, const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t), *strcat(char *, const char *);
char *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *);

int isalnum(int), isalpha(int), iscntrl(int), isdigit(int), isgraph(int), islower(int), isprint(int);
int ispunct(int), isspace(int), isupper(int), isxdigit(int), tolower(int), toupper(int);

int printf(const char *, ...), fprintf(FILE *, const char *, ...), sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), vsnprintf(char *, size_t, const char *, va_list);
FILE *fopen(const char *, const char *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
int fclose(FILE *), fflush(FILE *), ferror(FILE *), fseek(FILE *, long, int);
long ftell(FILE *);

double ceil(double), cos(double), exp(double), fabs(double), floor(double), fmod(double, double);
double log(double), pow(double, double), sin(double), sqrt(double);
time_t time(time_t *);

#ifdef __cplusplus
}
#endif
#endif
