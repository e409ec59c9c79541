#include "runtime/natives/hresult.h"

#include <fmt/core.h>

#include "runtime/natives/win32_messages.h"

namespace hunch::runtime {

// As .NET 10's Marshal.GetExceptionForHR answers.
std::string_view exception_class_for(uint32_t error) {
  // clang-format off
  switch (error) {
    case 0x80131600: return "System.ApplicationException";
    case 0x80070057: case 0x800A01C1: case 0x800A01C2: return "System.ArgumentException";
    case 0x80070459: case 0x80131502: return "System.ArgumentOutOfRangeException";
    case 0x80070216: return "System.ArithmeticException";
    case 0x80131503: return "System.ArrayTypeMismatchException";
    case 0x8007000B: case 0x800700B6: case 0x800700C0: case 0x800700C1: case 0x800703E6: case 0x80070482:
    case 0x80070570: case 0x80131018: case 0x8013101B: case 0x80131058: case 0x80131107: case 0x8013110E:
    case 0x80131124: case 0x80131192: case 0x8013141D:
      return "System.BadImageFormatException";
    case 0x80131542: return "System.Diagnostics.Contracts.ContractException";
    case 0x80131541: return "System.DataMisalignedException";
    case 0x80020012: case 0x800A000B: return "System.DivideByZeroException";
    case 0x80131524: return "System.DllNotFoundException";
    case 0x80131529: return "System.DuplicateWaitObjectException";
    case 0x80131523: return "System.EntryPointNotFoundException";
    case 0x80131500: return "System.Exception";
    case 0x80131506: return "System.ExecutionEngineException";
    case 0x80131507: return "System.FieldAccessException";
    case 0x80131537: return "System.FormatException";
    case 0x80030003: case 0x80070003: case 0x800A004C: return "System.IO.DirectoryNotFoundException";
    case 0x80070026: case 0x800A003E: return "System.IO.EndOfStreamException";
    case 0x80070004: case 0x80070020: case 0x80070021: case 0x8007006E: case 0x800703ED: case 0x800703EE:
    case 0x8007045A: case 0x80070571: case 0x80131016: case 0x80131040: case 0x80131047: case 0x80131621:
      return "System.IO.FileLoadException";
    case 0x80070002: case 0x80070015: case 0x80070035: case 0x80070043: case 0x8007007B: case 0x8007007E:
    case 0x80070485: case 0x80070574: case 0x800A0035: case 0x800C0004: case 0x800C0005: case 0x800C0006:
    case 0x800C0007: case 0x800C0008: case 0x800C000B: case 0x800C000D:
      return "System.IO.FileNotFoundException";
    case 0x800A0039: case 0x80131620: return "System.IO.IOException";
    case 0x800700CE: return "System.IO.PathTooLongException";
    case 0x800A0009: case 0x80131508: return "System.IndexOutOfRangeException";
    case 0x80131578: return "System.InsufficientExecutionStackException";
    case 0x80004002: return "System.InvalidCastException";
    case 0x80131509: return "System.InvalidOperationException";
    case 0x8013153A: return "System.InvalidProgramException";
    case 0x8013151A: return "System.MemberAccessException";
    case 0x801311E6: case 0x80131510: return "System.MethodAccessException";
    case 0x80131511: return "System.MissingFieldException";
    case 0x800A01CD: case 0x80131512: return "System.MissingMemberException";
    case 0x80131513: return "System.MissingMethodException";
    case 0x80131514: return "System.MulticastNotSupportedException";
    case 0x80131528: return "System.NotFiniteNumberException";
    case 0x80004001: return "System.NotImplementedException";
    case 0x800A01B6: case 0x800A01BD: case 0x800A01CA: case 0x800A01CB: case 0x80131515:
      return "System.NotSupportedException";
    case 0x80004003: return "System.NullReferenceException";
    case 0x80131622: return "System.ObjectDisposedException";
    case 0x8013153B: return "System.OperationCanceledException";
    case 0x8007000E: case 0x800A0007: return "System.OutOfMemoryException";
    case 0x800A0006: case 0x80131516: return "System.OverflowException";
    case 0x80131539: return "System.PlatformNotSupportedException";
    case 0x80131517: return "System.RankException";
    case 0x8000211D: return "System.Reflection.AmbiguousMatchException";
    case 0x80131605: return "System.Reflection.CustomAttributeFormatException";
    case 0x80131601: return "System.Reflection.InvalidFilterCriteriaException";
    case 0x80131602: return "System.Reflection.ReflectionTypeLoadException";
    case 0x80131604: return "System.Reflection.TargetInvocationException";
    case 0x80131603: return "System.Reflection.TargetException";
    case 0x8002000E: return "System.Reflection.TargetParameterCountException";
    case 0x80131532: return "System.Resources.MissingManifestResourceException";
    case 0x8013106A: return "System.Runtime.AmbiguousImplementationException";
    case 0x8013153E: return "System.Runtime.CompilerServices.RuntimeWrappedException";
    case 0x80131531: return "System.Runtime.InteropServices.InvalidOleVariantTypeException";
    case 0x80131535: return "System.Runtime.InteropServices.MarshalDirectiveException";
    case 0x8013150C: return "System.Runtime.Serialization.SerializationException";
    case 0x80131430: return "System.Security.Cryptography.CryptographicException";
    case 0x800A0046: case 0x800A01A3: case 0x8013141A: case 0x8013141E: case 0x80131420: case 0x8013150A:
      return "System.Security.SecurityException";
    case 0x8013150D: return "System.Security.VerificationException";
    case 0x800703E9: case 0x800A001C: return "System.StackOverflowException";
    case 0x80131501: return "System.SystemException";
    case 0x80131518: return "System.Threading.SynchronizationLockException";
    case 0x80131530: return "System.Threading.ThreadAbortException";
    case 0x80131525: return "System.Threading.ThreadStartException";
    case 0x80131519: return "System.Threading.ThreadInterruptedException";
    case 0x80131520: return "System.Threading.ThreadStateException";
    case 0x80131543: return "System.TypeAccessException";
    case 0x80131534: return "System.TypeInitializationException";
    case 0x80131522: return "System.TypeLoadException";
    case 0x80131013: return "System.TypeUnloadedException";
    case 0x80070005: case 0x800A004B: case 0x800A014F: return "System.UnauthorizedAccessException";
    default: return "System.Runtime.InteropServices.COMException";
  }
  // clang-format on
}

std::string describe_hresult(uint32_t error, std::string_view class_message) {
  constexpr uint32_t win32_errors = 0x8007;
  constexpr uint32_t runtime_errors = 0x8013;
  std::string_view sentence;
  if (error >> 16 == win32_errors) sentence = describe_win32_error(static_cast<uint16_t>(error));
  if (error >> 16 == runtime_errors) {
    // .NET's own table of texts starts at this number.
    constexpr uint32_t first_text = 0x6000;
    if (class_message.empty())
      return fmt::format("Undefined resource string ID:0x{:X} (0x{:08X})", first_text + (error & 0xFFFF), error);
    sentence = class_message;
  }
  if (!sentence.empty()) return fmt::format("{} (0x{:08X})", sentence, error);
  const std::string_view name = error == 0x80004004 ? " (E_ABORT)" : error == 0x8000FFFF ? " (E_UNEXPECTED)" : "";
  return fmt::format("Error {} (0x{:08X}{})", error >> 16 == win32_errors ? error & 0xFFFF : error, error, name);
}

}  // namespace hunch::runtime
