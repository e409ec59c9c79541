// Stands in for the `dotnet` command, which the runtime's package lacks. ROOT is the installation, and VERSION that of
// its newest framework.
#include <dlfcn.h>
#include <stdio.h>

typedef int Main(int argc, char** argv, const char* host_path, const char* root, const char* app_path);

int main(int argc, char** argv) {
  void* library = dlopen(ROOT "/shared/Microsoft.NETCore.App/" VERSION "/libhostfxr.so", RTLD_NOW);
  Main* run = library ? (Main*)dlsym(library, "hostfxr_main_startupinfo") : NULL;
  if (!run) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  return run(argc, argv, ROOT "/dotnet", ROOT, ROOT "/dotnet.dll");
}
