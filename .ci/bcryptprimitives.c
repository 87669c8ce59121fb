/* The one function of this Windows library, absent from Wine 8, that Rust's programs call. */
#include <windows.h>

BOOLEAN WINAPI SystemFunction036(void* bytes, ULONG count); /* RtlGenRandom */

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE* bytes, SIZE_T count) {
  return SystemFunction036(bytes, (ULONG)count);
}
