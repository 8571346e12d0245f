// Git's bash hangs under Wine 8. This one runs only `-c` with a hook's line that has no quotes.

#include <wchar.h>
#include <windows.h>

int wmain(int count, wchar_t **arguments) {
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION child;
  wchar_t *line = wcstok_s(arguments[count - 1], L";", &(wchar_t *){NULL});
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) return 127;
  return WaitForSingleObject(child.hProcess, INFINITE);
}
