// Rust's library needs this one function of bcryptprimitives.dll. Wine 8 has it only under an older name.

unsigned char SystemFunction036(void *to, unsigned long size);

__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size) { return SystemFunction036(to, size); }
