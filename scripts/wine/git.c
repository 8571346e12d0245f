// A git.exe for Wine that runs this machine's git. Wine's pipes do not reach a Linux program, so files stand in.

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

// In UTF-8, and with any path on drive Z as Linux spells it.
static char *for_linux(const wchar_t *wide) {
  int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
  char *text = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
  char *path = strstr(text, "Z:");
  if (path) {
    memmove(path, path + 2, strlen(path + 1));
    while ((path = strchr(path, '\\'))) *path = '/';
  }
  return text;
}

static void copy(FILE *from, FILE *to) {
  char block[8192];
  for (size_t size; (size = fread(block, 1, sizeof block, from));) fwrite(block, 1, size, to);
  fclose(from);
  fclose(to);
}

int wmain(int count, wchar_t **arguments) {
  const char *script = "exec <\"$0.0\" >\"$0.1\" 2>\"$0.2\" && cd \"$1\" && shift && /usr/bin/env -i PATH=/usr/bin:/bin \"$@\"";
  char stem[64], files[3][80];
  snprintf(stem, sizeof stem, "/tmp/wine-git-%lu", GetCurrentProcessId());
  for (int stream = 0; stream < 3; stream++) {
    snprintf(files[stream], sizeof files[stream], "Z:%s.%d", stem, stream);
    _setmode(stream, _O_BINARY);
  }
  copy(stdin, fopen(files[0], "wb"));

  const char *words[1024] = {"/bin/sh", "-c", script, stem, for_linux(_wgetcwd(NULL, 0))}, **next = words + 5;
  for (wchar_t *variable = GetEnvironmentStringsW(); *variable; variable += wcslen(variable) + 1) {
    if (!wcsncmp(variable, L"GIT_", 4) || !wcsncmp(variable, L"HOME=", 5)) *next++ = for_linux(variable);
  }
  *next++ = "git";
  for (int at = 1; at < count && at < 900; at++) *next++ = for_linux(arguments[at]);
  int (*run)(const char **, int) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
  int status = run(words, TRUE);

  copy(fopen(files[1], "rb"), stdout);
  copy(fopen(files[2], "rb"), stderr);
  for (int stream = 0; stream < 3; stream++) remove(files[stream]);
  return status;
}
