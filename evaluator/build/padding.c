/* Bytes that move whatever is linked after them. Linked k times, they give layout k.
 *
 * Code is aligned to 16 bytes. 272 is 17 times that, so four layouts reach every place in a cache
 * line, and sixteen spread over a page.
 */
#define PADDING(name, flags, kind, size) \
  __asm__(".pushsection " name ".padding,\"" flags "R\",%" kind "\n.zero " #size "\n.popsection")

PADDING(".text", "ax", "progbits", 272);
PADDING(".rodata", "a", "progbits", 272);
PADDING(".data", "aw", "progbits", 272);
PADDING(".bss", "aw", "nobits", 272);
/* What a profile finds hot comes before other code. Together, these two fill whole cache lines. */
PADDING(".text.hot", "ax", "progbits", 272);
PADDING(".text.sorted", "ax", "progbits", 48);
