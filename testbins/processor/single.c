// Single instructions that are easy to get wrong, on symbolic operands. Each case
// exits with 10 if its operands are the chosen ones, and with 99 if a rule is broken.
// build: gcc -O1 -mno-red-zone
// check: reach --to exit:99 -- @ --sym-stdin ????????? => verdict=unreachable
// check: reach --to exit:10 -- @ --sym-stdin x??...... => verdict=reached stdin=x59......
// check: reach --to exit:10 -- @ --sym-stdin p???????? => verdict=reached stdin=pstackptr
// check: reach --to exit:10 -- @ --sym-stdin m??~~.... => verdict=reached
// check: reach --to exit:10 -- @ --sym-stdin h??...... => verdict=reached stdin=h@@......
// check: reach --to exit:10 -- @ --sym-stdin a.?????.. => verdict=reached stdin=a.upper..
// check: reach --to exit:10 -- @ --sym-stdin d???????? => verdict=reached stdin=dquotient
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { CHOSEN = 10, BROKEN = 99 };

static uint64_t word(const char *text) {
  uint64_t value;
  memcpy(&value, text, sizeof value);
  return value;
}

// With the accumulator as its destination, cmpxchg always finds what it expects.
static int exchange_into_accumulator(uint8_t before, uint8_t source) {
  uint8_t after = before, equal;
  __asm__("cmpxchg %%bl, %%al" : "+a"(after), "=@ccz"(equal) : "b"(source));
  if (after != source || !equal)
    return BROKEN;
  return before == '5' && after == '9' ? CHOSEN : 0;
}

// The popped value replaces the incremented pointer.
static int pop_stack_pointer(uint64_t value) {
  uint64_t popped, saved;
  __asm__("mov %%rsp, %1; push %2; pop %%rsp; mov %%rsp, %0; mov %1, %%rsp" : "=&r"(popped), "=&r"(saved) : "r"(value));
  if (popped != value)
    return BROKEN;
  return popped == word("stackptr") ? CHOSEN : 0;
}

// Carry and overflow say that the product does not fit 16 bits.
static int multiply_words(int16_t x, int16_t y) {
  int16_t product = x;
  uint8_t carry, overflow;
  __asm__("imul %3, %0" : "+r"(product), "=@ccc"(carry), "=@cco"(overflow) : "r"(y));
  int fits = x * y == product;
  if (carry == fits || overflow == fits)
    return BROKEN;
  return fits && product < 0 ? CHOSEN : 0;
}

// The flags are those of an 8-bit sum, although ah lies in the middle of rax.
static int add_to_high_byte(uint8_t x, uint8_t y) {
  uint16_t ax = x << 8 | 0xff;
  uint8_t carry, overflow, zero, sign, sum = x + y;
  __asm__("add %%bl, %%ah" : "+a"(ax), "=@ccc"(carry), "=@cco"(overflow), "=@ccz"(zero), "=@ccs"(sign) : "b"(y));
  if (ax != (sum << 8 | 0xff) || carry != (x + y > 255) || overflow != ((int8_t)x + (int8_t)y != (int8_t)sum) ||
      zero != (sum == 0) || sign != sum >> 7)
    return BROKEN;
  return overflow && !carry && x == y && sum == 0x80 ? CHOSEN : 0;
}

// The immediate is sign-extended, so the upper bits survive.
static int and_negative_immediate(uint64_t value) {
  uint64_t masked = value;
  __asm__("and $-256, %0" : "+r"(masked) : : "cc");
  if (masked != value >> 8 << 8)
    return BROKEN;
  return masked == word("\0upper..") ? CHOSEN : 0;
}

static int divide_by_one(uint64_t value) {
  uint64_t quotient = value, remainder = 0, signed_quotient = value, signed_remainder;
  __asm__("div %2" : "+a"(quotient), "+d"(remainder) : "r"(1ul) : "cc");
  __asm__("cqo; idiv %2" : "+a"(signed_quotient), "=&d"(signed_remainder) : "r"(1ul) : "cc");
  if (quotient != value || signed_quotient != value || remainder || signed_remainder)
    return BROKEN;
  return quotient == word("quotient") ? CHOSEN : 0;
}

int main(void) {
  char in[9];
  if (read(0, in, sizeof in) != sizeof in)
    return 1;
  uint64_t value = word(in + 1);
  switch (in[0]) {
  case 'x': return exchange_into_accumulator(in[1], in[2]);
  case 'p': return pop_stack_pointer(value);
  case 'm': return multiply_words(value, value >> 16);
  case 'h': return add_to_high_byte(in[1], in[2]);
  case 'a': return and_negative_immediate(value);
  case 'd': return divide_by_one(value);
  }
  return 0;
}
