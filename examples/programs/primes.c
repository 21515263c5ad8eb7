/* Integer work: a sieve, modular powers and greatest common divisors. */
#include <stdint.h>
#include <stdio.h>

enum { LIMIT = 200000 };

static unsigned char composite[LIMIT];

static uint32_t power(uint32_t base, uint32_t exponent, uint32_t modulus) {
  uint64_t result = 1, square = base % modulus;
  for (; exponent; exponent >>= 1) {
    if (exponent & 1) result = result * square % modulus;
    square = square * square % modulus;
  }
  return result;
}

static uint32_t divisor(uint32_t a, uint32_t b) { return b ? divisor(b, a % b) : a; }

static int digit_sum(uint32_t number) {
  int sum = 0;
  for (; number; number /= 10) sum += number % 10;
  return sum;
}

int main(void) {
  uint32_t primes = 0, liars = 0, sum = 0;
  for (uint32_t n = 2; n * n < LIMIT; n++)
    if (!composite[n])
      for (uint32_t multiple = n * n; multiple < LIMIT; multiple += n) composite[multiple] = 1;
  for (uint32_t n = 3; n < LIMIT; n++) {
    primes += !composite[n];
    sum += digit_sum(n);
    if (n % 20 == 1 && composite[n] && divisor(n, 1155) == 1) liars += power(2, n - 1, n) == 1;
  }
  printf("%u %u %u\n", primes, liars, sum);
  return 0;
}
