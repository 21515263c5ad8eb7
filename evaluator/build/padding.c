/* Bytes that move whatever is linked after them. Linked k times, they give layout k.
 *
 * Code is aligned to 16 bytes. 272 is 17 times that, so four layouts reach every place in a cache
 * line, and sixteen spread over a page.
 */
#define PADDING(name, flags, kind) \
  __asm__(".pushsection " name ".padding,\"" flags "R\",%" kind "\n.zero 272\n.popsection")

PADDING(".text", "ax", "progbits");
PADDING(".rodata", "a", "progbits");
PADDING(".data", "aw", "progbits");
PADDING(".bss", "aw", "nobits");
