#pragma once

namespace hunch::vm {

class Module;

// Whether a module belongs to an installed framework: its file lies beside CoreLib, or in another framework's folder
// of the same installation, and it has one of the frameworks' public keys, which tells it from an app that shares that
// folder.
//
// The checks of definitions and of access take such a module on trust, which keeps them out of start-up.
bool is_of_class_library(const Module& module);

}  // namespace hunch::vm
