#define OFFSET (10 * TENS)
