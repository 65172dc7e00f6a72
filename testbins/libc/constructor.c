// Constructors run before main.
// build: clang -O0 -fno-builtin; gcc -O3 -fno-builtin -static -s; musl-gcc -O2 -fno-builtin -static
// check: reach --input none --to exit:42 -- @ => verdict=reached
// check: reach --input none --to exit:1 -- @ => verdict=unreachable
static volatile int status = 1;

__attribute__((constructor)) static void set_status(void) { status = 42; }

int main(void) { return status; }
