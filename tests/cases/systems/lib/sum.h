int sevens(int n);
unsigned mix(const unsigned char *bytes, int count);
