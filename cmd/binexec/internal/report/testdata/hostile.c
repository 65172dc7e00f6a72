// Its names and lines would act on a page that took them for markup.
#include <stdio.h>
#include <unistd.h>

static void prize(void) __asm__("\"</script><img src=x onerror=window.hit=1>\342\200\256\033[2J\"");
static void prize(void) { puts("</script><img src=x onerror=window.hit=1>"); }

void decoy(void) { puts("<!--<script>"); }
void never(void) { puts("never"); }
void fault(void) { *(volatile int *)0 = 0; }

int main(void) {
	char in[2] = {0};
	read(0, in, 1);
	if (in[0] == 'd')
		decoy();
	if (in[0] == 'f')
		fault();
	if (in[0] == 'p')
		prize(); /* </script></pre><img src=x onerror=window.hit=1> */
	if (in[1] == 'n')
		never();
	return 0;
}
