#include "runtime/natives/load_errors.h"

#include <fmt/core.h>

#include "runtime/natives/hresult.h"
#include "runtime/natives/native.h"
#include "vm/exceptions/exceptions.h"
#include "vm/loader/world.h"
#include "vm/objects/fields.h"

namespace hunch::runtime {
namespace {

// These two cover the HRESULTs of CoreLib's exceptions. The error's number follows a text from this one.
std::string_view numbered_text(uint32_t error) {
  switch (error) {
    case 0x80070020: return "The process cannot access the file because it is being used by another process.\n";
    case 0x80070026: return "Reached the end of the file.\n";
    case 0x80070216: return "Arithmetic result exceeded 32 bits.\n";
    case 0x80131013: return "Type has been unloaded.";
    case 0x80131015: return "Error while unloading appdomain.";
    case 0x80131040: return "The located assembly's manifest definition does not match the assembly reference.";
    case 0x80131047: return "The given assembly name was invalid.";
    case 0x80131058: return "Reference assemblies cannot be loaded for execution.";
    case 0x8013106A: return "Ambiguous implementation found.";
    case 0x80131500: return "General Exception";
    case 0x80131501: return "System.Exception";
    case 0x80131502: return "An argument was out of its legal range.";
    case 0x80131503: return "Attempted to store an object of the wrong type in an array.";
    case 0x80131504: return "Attempted to marshal an object across a context boundary.";
    case 0x80131505: return "Operation timed out.";
    case 0x80131506: return "Internal CLR error.";
    case 0x80131507: return "Access to this field is denied.";
    case 0x80131508: return "Array subscript out of range.";
    case 0x80131509: return "An operation is not legal in the current state.";
    case 0x8013150A: return "An error relating to security occurred.";
    case 0x8013150C: return "An error relating to serialization occurred.";
    case 0x8013150D: return "A verification failure has occurred.";
    case 0x80131510: return "Access to this method is denied.";
    case 0x80131511: return "Field does not exist.";
    case 0x80131512: return "Member does not exist.";
    case 0x80131513: return "Method does not exist.";
    case 0x80131514: return "Attempt to combine delegates that are not multicast.";
    case 0x80131515: return "Operation is not supported.";
    case 0x80131516: return "Arithmetic, casting or conversion operation overflowed or underflowed.";
    case 0x80131517: return "An array has the wrong number of dimensions for a particular operation.";
    case 0x80131518: return "This operation must be called from a synchronized block.";
    case 0x8013151A: return "Access to this member is denied.";
    case 0x80131520: return "Thread is in an invalid state for this operation.";
    case 0x80131522: return "Could not find or load a type.";
    case 0x80131523: return "Could not find the specified DllImport entrypoint.";
    case 0x80131527: return "An invalid __ComObject has been used.";
    case 0x80131528: return "Not a Number.";
    case 0x80131529: return "An object appears more than once in the wait objects array.";
    case 0x8013152C: return "No semaphore of the given name exists.";
    case 0x8013152D: return "The wait completed due to an abandoned mutex.";
    case 0x80131531: return "OLE Variant has an invalid type.";
    case 0x80131532: return "An expected resource in the assembly manifest was missing.";
    case 0x80131533:
      return "A mismatch has occurred between the runtime type of the array and the sub type recorded in the metadata.";
    case 0x80131535: return "Invalid marshaling directives.";
    case 0x80131536:
      return "An expected satellite assembly containing the ultimate fallback resources for a given culture was not "
             "found or could not be loaded.";
    case 0x80131537: return "The format of one argument does not meet the contract of the method.";
    case 0x80131538:
      return "A mismatch has occurred between the runtime rank of the array and the rank recorded in the metadata.";
    case 0x80131539: return "Operation is not supported on this platform.";
    case 0x8013153A: return "Invalid IL or CLR metadata.";
    case 0x8013153B: return "The operation was cancelled.";
    case 0x80131541: return "A datatype misalignment was detected in a load or store instruction.";
    case 0x80131543: return "Access to this type is denied.";
    case 0x80131577: return "The given key was not present in the dictionary.";
    case 0x80131578:
      return "Insufficient stack to continue executing the program safely. This can happen from having too many "
             "functions on the call stack or function on the stack using too much stack space.";
    case 0x80131600: return "Application exception";
    case 0x80131601: return "The given filter criteria does not match the filter content.";
    case 0x80131603: return "Attempt to invoke non-static method with a null Object.";
    case 0x80131605: return "Custom attribute has invalid format.";
    case 0x80131620: return "Error during managed I/O.";
    case 0x80131621: return "Could not find or load a specific file.";
    default: return {};
  }
}

std::string_view whole_text(uint32_t error) {
  switch (error) {
    case 0x80004001: return "Error 2147500033 (0x80004001 (E_NOTIMPL))";
    case 0x80004002: return "Error 2147500034 (0x80004002 (E_NOINTERFACE))";
    case 0x80004003: return "Error 2147500035 (0x80004003 (E_POINTER))";
    case 0x80004005: return "Error 2147500037 (0x80004005 (E_FAIL))";
    case 0x80070002: return "The system cannot find the file specified.\n";
    case 0x80070003: return "The system cannot find the path specified.\n";
    case 0x80070005: return "Access is denied.\n";
    case 0x8007000B: return "An attempt was made to load a program with an incorrect format.\n";
    case 0x80070057: return "The parameter is incorrect.\n (0x80070057 (E_INVALIDARG))";
    case 0x800700CE: return "The filename or extension is too long.\n";
    case 0x80131018: return "The module was expected to contain an assembly manifest.";
    case 0x80131524: return "Could not find the specified DllImport Dll.";
    default: return {};
  }
}

vm::FailureKind kind_of(uint32_t error) {
  const std::string_view exception_class = exception_class_for(error);
  if (exception_class == "System.IO.FileNotFoundException" || exception_class == "System.IO.DirectoryNotFoundException")
    return vm::FailureKind::FileNotFound;
  return exception_class == "System.BadImageFormatException" ? vm::FailureKind::BadImageFormat
                                                             : vm::FailureKind::FileLoad;
}

bool is_passing_trouble(vm::Object* exception) {
  const std::string_view exception_class = exception_class_for(hresult_of(exception));
  return exception_class == "System.OutOfMemoryException" || exception_class == "System.StackOverflowException" ||
         exception_class == "System.Threading.ThreadInterruptedException";
}

vm::Object*& exception_field(vm::Object* exception, vm::LiteralName name) {
  return exception->at<vm::Object*>(vm::field_offset(this_world().core_type(vm::CoreType::Exception), name));
}

}  // namespace

std::string load_error_text(uint32_t error) {
  if (const std::string_view text = whole_text(error); !text.empty()) return std::string(text);
  const std::string_view text = numbered_text(error);
  return text.empty() ? fmt::format("Error {0} (0x{0:08X})", error) : fmt::format("{} (0x{:08X})", text, error);
}

uint32_t& hresult_of(vm::Object* exception) {
  return exception->at<uint32_t>(vm::field_offset(this_world().core_type(vm::CoreType::Exception), "_HResult"));
}

bool means_not_found(vm::Object* exception) { return kind_of(hresult_of(exception)) == vm::FailureKind::FileNotFound; }

vm::Object* new_load_error(const std::string& name, uint32_t error) {
  const std::string message = fmt::format("Could not load file or assembly '{}'. {}", name, load_error_text(error));
  vm::Object* exception = vm::create_exception({kind_of(error), message, name});
  if (!is_passing_trouble(exception)) hresult_of(exception) = error;
  return exception;
}

vm::Object* new_load_error(const std::string& name, vm::Object* cause) {
  if (is_passing_trouble(cause)) return cause;
  const vm::Root<> inner(cause);
  vm::Object* exception = new_load_error(name, hresult_of(inner));
  if (!is_passing_trouble(exception)) vm::store_reference(&exception_field(exception, "_innerException"), inner);
  return exception;
}

}  // namespace hunch::runtime
