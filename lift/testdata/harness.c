// Runs snippets of code on the processor, each from a given state, and reports
// what they changed. It is linked with the snippets, which end by jumping to
// `done`, and without libc, so that fs and gs are free.
//
// Input and output are 64-bit words. The input is a number of states, those
// states, and then cases: entry point, index of a state, changes to that state.
// For each case the output is a signal or 0, its address, and the changes.
// A list of changes is pairs of an index and a word, ended by an index of -1.

#include <cpuid.h>

typedef unsigned long word;

enum { MEMORY = 82, WORDS = MEMORY + 128 + 32, MAX_STATES = 1024, BUFFER = 8192 };
enum { READ = 0, WRITE = 1, SIGACTION = 13, EXIT = 60, SIGALTSTACK = 131, ARCH_PRCTL = 158 };
enum { SET_GS = 0x1001, SET_FS = 0x1002, CONTEXT_RIP = 21 };

// General registers, RFLAGS, padding, the image of fxsave, memory for the snippets,
// and the upper halves of the ymm registers.
word state[WORDS] __attribute__((aligned(64)));
word saved_stack, entry, has_avx;

void run(void), done(void), restore(void);

__asm__(
	".intel_syntax noprefix\n"
	".macro each_register op\n"
	"	.set slot, 0\n"
	"	.irp reg, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
	"		\\op \\reg\n"
	"		.set slot, slot + 8\n"
	"	.endr\n"
	".endm\n"
	".macro load reg; mov \\reg, [state + slot]; .endm\n"
	".macro save reg; mov [state + slot], \\reg; .endm\n"
	".macro load_upper n; vinsertf128 ymm\\n, ymm\\n, [state + 1680 + 16 * \\n], 1; .endm\n"
	".macro save_upper n; vextractf128 [state + 1680 + 16 * \\n], ymm\\n, 1; .endm\n"
	".macro each_upper op\n"
	"	cmp qword ptr [has_avx], 0\n"
	"	je 1f\n"
	"	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; \\op \\n; .endr\n"
	"1:\n"
	".endm\n"
	".text\n"
	".globl run, done, restore\n"
	"run:\n"
	"	.irp reg, rbx, rbp, r12, r13, r14, r15; push \\reg; .endr\n"
	"	mov [saved_stack], rsp\n"
	"	fxrstor [state + 144]\n"
	"	each_upper load_upper\n"
	"	push [state + 128]\n"
	"	popfq\n"
	"	each_register load\n"
	"	jmp [entry]\n"
	"done:\n"
	"	each_register save\n"
	"	mov rsp, [saved_stack]\n"
	"	pushfq\n"
	"	pop [state + 128]\n"
	"	cld\n"
	"	each_upper save_upper\n"
	"	fxsave [state + 144]\n"
	"	.irp reg, r15, r14, r13, r12, rbp, rbx; pop \\reg; .endr\n"
	"	ret\n"
	"restore:\n"
	"	mov eax, 15\n"
	"	syscall\n"
	".att_syntax\n");

static long sys(long number, word a, word b, word c, word d) {
	register word r10 __asm__("r10") = d;
	__asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
	return number;
}

static word input[BUFFER], output[BUFFER], states[MAX_STATES][WORDS], before[WORDS], signal_stack[1 << 14];
static long input_at, input_len, output_len;
static volatile word signal_number, signal_address;

static void flush(void) {
	if (sys(WRITE, 1, (word)output, 8 * output_len, 0) != 8 * output_len)
		sys(EXIT, 1, 0, 0, 0);
	output_len = 0;
}

static void put(word w) {
	output[output_len++] = w;
	if (output_len == BUFFER)
		flush();
}

// get returns the next word of input, a regular file, and exits at its end.
static word get(void) {
	if (input_at == input_len) {
		input_at = 0;
		input_len = sys(READ, 0, (word)input, sizeof input, 0) / 8;
	}
	if (input_len <= 0) {
		flush();
		sys(EXIT, 0, 0, 0, 0);
	}
	return input[input_at++];
}

static void on_signal(int number, void *info, word *context) {
	signal_number = number;
	signal_address = context[CONTEXT_RIP];
	context[CONTEXT_RIP] = (word)done;
}

static void set_up(void) {
	word stack[] = {(word)signal_stack, 0, sizeof signal_stack};
	word action[] = {(word)on_signal, 0x0c000004 /* on that stack, with a restorer and a context */, (word)restore, 0};
	unsigned eax, ebx, ecx, edx;
	__cpuid(1, eax, ebx, ecx, edx);
	has_avx = (ecx & bit_AVX) && (ecx & bit_OSXSAVE);
	sys(SIGALTSTACK, (word)stack, 0, 0, 0);
	for (int number = 4; number <= 11; number++)
		sys(SIGACTION, number, (word)action, 0, 8);
	sys(ARCH_PRCTL, SET_FS, 32, 0, 0);
	sys(ARCH_PRCTL, SET_GS, 64, 0, 0);
}

static void run_case(void) {
	entry = get();
	word *from = states[get()];
	for (int i = 0; i < WORDS; i++)
		before[i] = from[i];
	for (word i; (i = get()) != -1ul;)
		before[i] = get();
	for (int i = 0; i < WORDS; i++)
		state[i] = before[i];
	signal_number = signal_address = 0;
	run();
	put(signal_number);
	put(signal_address);
	for (int i = 0; i < WORDS; i++)
		if (state[i] != before[i])
			put(i), put(state[i]);
	put(-1);
}

void _start(void) {
	set_up();
	for (word count = get(), n = 0; n < count; n++)
		for (int i = 0; i < WORDS; i++)
			states[n][i] = get();
	for (;;)
		run_case();
}
