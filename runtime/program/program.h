#pragma once

#include <span>
#include <string>

#include "runtime/options/options.h"
#include "vm/objects/root.h"

namespace hunch::vm {
class Assembly;
class Method;
class World;
}  // namespace hunch::vm

// The steps of a program's life, in the order in which CoreLib expects them. The thread is in managed mode.
namespace hunch::runtime {

// Throws a Failure if the assembly has no entry point, or one that cannot be a Main.
vm::Method* find_main(vm::Assembly& assembly);

// Fills AppContext. This is the first managed code to run, because much of CoreLib reads its switches only once.
void set_properties(vm::World& world, const Properties& properties);

// Sets what Environment.GetCommandLineArgs returns, and returns the string[] for Main.
vm::Object* set_command_line(vm::World& world, const std::string& app_path, std::span<const std::string> arguments);

// Runs the start-up hooks, the module initializer and `main`, and waits for the foreground threads. What any of them
// throws is an unhandled exception.
void run_main(vm::Method* main, const vm::Root<>& arguments, const Properties& properties);

// Likewise runs the handlers of ProcessExit, which may still change the exit code. They run once: a handler that calls
// this returns at once, and any other thread waits for the first to end the process.
void raise_process_exit(vm::World& world);

}  // namespace hunch::runtime
