/* In the style of the 1980s, so it needs -std=gnu89. */

static char digits[] = "01230120022455012623010202";

soundex(word)
char *word;
{
  register code = *word, last = 0, count = 0, digit;

  for (; *word && count < 4; word++) {
    if (*word < 'a' || *word > 'z') continue;
    digit = digits[*word - 'a'] - '0';
    if (digit && digit != last) code = code * 10 + digit, count++;
    last = digit;
  }
  return code;
}
