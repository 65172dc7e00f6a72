// Loops and idioms, of each type, that compilers turn into the later instruction sets.
#include <math.h>
#include <stdint.h>

#define LOOP(name, T, body) \
	void name##_##T(T *restrict a, const T *restrict b, const T *restrict c, const int *restrict at, int n) { \
		for (int i = 0; i < n; i++) body; \
	}
#define ANY(T) \
	LOOP(product, T, a[i] += b[i] * c[i]) \
	LOOP(difference, T, a[i] = -(b[i] * c[i]) - a[i]) \
	LOOP(quotient, T, a[i] = b[i] / 7 + c[i] / a[i]) \
	LOOP(least, T, a[i] = b[i] < c[i] ? b[i] : c[i]) \
	LOOP(distance, T, a[0] += b[i] > c[i] ? b[i] - c[i] : c[i] - b[i]) \
	LOOP(guarded, T, if (b[i] > 3) a[i] = c[i]) \
	LOOP(gathered, T, a[i] = b[at[i]]) \
	LOOP(reversed, T, a[i] = b[n - i]) \
	LOOP(strided, T, a[i] = b[3 * i] + b[3 * i + 1] - b[3 * i + 2]) \
	LOOP(paired, T, (a[2 * i] = b[2 * i] - c[i], a[2 * i + 1] = b[2 * i + 1] + c[i])) \
	LOOP(converted, T, a[i] = at[i] + (float)b[i] + (double)c[i])
#define INTEGER(T) \
	ANY(T) \
	LOOP(shifted, T, a[i] = b[i] << c[i] ^ b[i] >> at[i]) \
	LOOP(average, T, a[i] = (b[i] + c[i] + 1) >> 1) \
	LOOP(bits, T, a[i] = (b[i] & (b[i] - 1)) + (c[i] & -c[i]) + (~b[i] & c[i]) + (b[i] & ((1ull << at[i]) - 1))) \
	LOOP(counted, T, a[i] = __builtin_popcountll(b[i]) + __builtin_clzll(c[i]) + __builtin_ctzll(a[i])) \
	LOOP(swapped, T, a[i] = __builtin_bswap64(b[i]) + __builtin_bswap32(c[i])) \
	LOOP(wide, T, a[i] = (unsigned __int128)b[i] * c[i] >> 64) \
	LOOP(atomic, T, __sync_val_compare_and_swap(a, __sync_fetch_and_add(a, b[i]), __sync_fetch_and_or(a, c[i])))
#define FLOATING(T) \
	ANY(T) \
	LOOP(rounded, T, a[i] = floor(b[i]) + rintf(c[i]) + lrint(a[i]) + trunc(a[i])) \
	LOOP(root, T, a[i] = copysign(1 / sqrtf(b[i]), fmax(c[i], fabs(a[i]))))

INTEGER(int8_t) INTEGER(uint8_t) INTEGER(int16_t) INTEGER(uint16_t)
INTEGER(int32_t) INTEGER(uint32_t) INTEGER(int64_t) INTEGER(uint64_t)
FLOATING(float) FLOATING(double)
