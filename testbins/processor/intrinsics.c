// Instructions that hand-written vector code leans on, each solved backwards.
// build: gcc -O1 -march=x86-64-v3
// check: reach --to exit:7 -- @ --sym-stdin s???????????????? => verdict=reached stdin=sfedcba9876543210
// check: reach --to exit:7 -- @ --sym-stdin t??.............. => verdict=reached stdin=tOK..............
// check: reach --to exit:7 -- @ --sym-stdin c????............ => verdict=reached stdin=csums............
// check: reach --to exit:7 -- @ --sym-stdin f.....???........ => verdict=reached stdin=f.....key........
// check: reach --to exit:7 -- @ --sym-stdin e????????........ => verdict=reached
// check: reach --to exit:7 -- @ --sym-stdin g????............ => verdict=reached stdin=gpick............
// check: reach --to exit:7 -- @ --sym-stdin m?............... => verdict=reached stdin=m3...............
// check: reach --to crash -- @ --sym-stdin m?............... => verdict=reached stdin=m5...............
#include <immintrin.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static __m128i load(const void *bytes) { return _mm_loadu_si128(bytes); }
static int same(__m128i x, __m128i y) { return _mm_testz_si128(x ^ y, x ^ y); }

static int reversed(__m128i in) {
  return same(_mm_shuffle_epi8(in, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)), load("0123456789abcdef"));
}

// Here the indices are symbolic, and the table is not.
static int spelt_in_hex(__m128i in) {
  __m128i nibbles = _mm_unpacklo_epi8(_mm_srli_epi16(in, 4), in) & _mm_set1_epi8(15);
  return _mm_cvtsi128_si32(_mm_shuffle_epi8(load("0123456789abcdef"), nibbles)) == _mm_cvtsi128_si32(load("4f4b............"));
}

static int checksummed(__m128i in) {
  return _mm_crc32_u32(~0u, _mm_cvtsi128_si32(in)) == _mm_crc32_u32(~0u, _mm_cvtsi128_si32(load("sums............")));
}

static int found(__m128i in) { return _mm_cmpistri(load("key\0............"), in, _SIDD_CMP_EQUAL_ORDERED) == 5; }

static int extracted(__m128i in) {
  uint64_t bits = _mm_cvtsi128_si64(in);
  return _pext_u64(bits, 0x0f0f0f0f0f0f0f0f) == 0x12345678 && _pdep_u64(bits, 0xff00) == 0x4800;
}

static int gathered(__m128i in) {
  static int squares[256];
  for (int i = 0; i < 256; i++)
    squares[i] = i * i;
  return same(_mm_i32gather_epi32(squares, _mm_cvtepu8_epi32(in), 4), _mm_setr_epi32('p' * 'p', 'i' * 'i', 'c' * 'c', 'k' * 'k'));
}

// Four of the eight lanes lie in a page without access, which only a count of five reaches.
static int masked(int count) {
  char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int *last = (int *)(pages + 4096) - 4;
  if (count < 0 || count > 5 || mprotect(pages + 4096, 4096, PROT_NONE))
    return 0;
  __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  _mm256_maskstore_epi32(last, mask, _mm256_add_epi32(_mm256_maskload_epi32(last, mask), _mm256_set1_epi32(1)));
  return last[0] + last[1] + last[2] + last[3] == 3;
}

static int solved(const char *in) {
  switch (in[0]) {
  case 's': return reversed(load(in + 1));
  case 't': return spelt_in_hex(load(in + 1));
  case 'c': return checksummed(load(in + 1));
  case 'f': return found(load(in + 1));
  case 'e': return extracted(load(in + 1));
  case 'g': return gathered(load(in + 1));
  case 'm': return masked(in[1] - '0');
  }
  return 0;
}

int main(void) {
  char in[17];
  return read(0, in, sizeof in) == sizeof in && solved(in) ? 7 : 0;
}
