#include "runtime/natives/win32_messages.h"

namespace hunch::runtime {

std::string_view describe_win32_error(uint16_t error) {
  // clang-format off
  switch (error) {
    case 0: return "Nothing went wrong.";
    case 1: return "The device or handle has no such function.";
    case 2: return "There is no such file.";
    case 3: return "A folder in the path does not exist.";
    case 4: return "Too many files are open.";
    case 5: return "Permission was refused.";
    case 6: return "That is not a valid handle.";
    case 8: return "Memory ran out.";
    case 10: return "The environment block is malformed.";
    case 11: return "The program's file is malformed.";
    case 12: return "That is not a valid mode of access.";
    case 13: return "The data is malformed.";
    case 15: return "There is no such drive.";
    case 18: return "The list of files has ended.";
    case 19: return "The medium is read-only.";
    case 21: return "The device cannot be used yet.";
    case 22: return "The device has no such command.";
    case 24: return "The request has the wrong length.";
    case 29: return "Writing to the device failed.";
    case 30: return "Reading from the device failed.";
    case 31: return "The device has failed.";
    case 32: return "Another process has the file open and does not share it.";
    case 33: return "Another process has locked that part of the file.";
    case 36: return "Too many files are being shared.";
    case 39: case 112: return "The disk has no room left.";
    case 50: case 120: return "This system does not support the request.";
    case 52: return "Another computer on the network has that name.";
    case 53: case 67: return "There is no such name on the network.";
    case 55: return "The network resource has gone away.";
    case 80: case 183: return "A file of that name is already there.";
    case 82: return "The file or folder could not be made.";
    case 88: return "Writing over the network failed.";
    case 108: return "Another process has locked the drive.";
    case 109: case 232: return "The other end of the pipe has closed.";
    case 110: return "Opening the file or device failed.";
    case 111: return "The name of the file does not fit.";
    case 121: case 1460: return "The wait timed out.";
    case 122: case 234: return "The buffer is too small for the data.";
    case 123: case 161: case 267: return "The name or path is malformed.";
    case 126: case 1157: return "A library, or one that it needs, is missing.";
    case 127: return "The library has no such function.";
    case 128: return "The process has no children left.";
    case 131: return "That position is before the start of the file.";
    case 132: return "The file or device cannot seek.";
    case 145: return "The folder still has files in it.";
    case 156: return "The process did not accept the signal.";
    case 158: return "That range is not locked.";
    case 170: return "The resource is busy.";
    case 182: case 191: case 192: case 193: return "The file is not a program that this system can run.";
    case 203: return "There is no such environment variable.";
    case 231: return "No instance of the pipe is free.";
    case 259: return "The list has ended.";
    case 288: return "The thread does not own the mutex.";
    case 299: return "Only some of the process's memory was copied.";
    case 487: case 998: return "That address cannot be used.";
    case 995: return "The input or output was cancelled.";
    case 996: case 997: return "The input or output has not finished yet.";
    case 1004: return "The flags are not valid.";
    case 1005: return "The volume has no file system that this system knows.";
    case 1006: return "The volume has changed since the file was opened.";
    case 1067: return "The process ended abnormally.";
    case 1113: return "The code page has no such character.";
    case 1114: return "The library failed to initialise itself.";
    case 1117: case 1127: return "The device reported an error in input or output.";
    case 1131: return "Going on could cause a deadlock.";
    case 1142: return "The file has too many links.";
    case 1154: return "A library that the program needs is damaged.";
    case 1168: return "There is no such item.";
    case 1223: return "The user cancelled the operation.";
    case 1244: return "The user has not been authenticated.";
    case 1359: return "The system had an internal error.";
    case 1392: return "The file or folder is damaged.";
    case 1393: return "The file system is damaged.";
    case 1396: return "The account to log on to has another name.";
    case 1450: return "The system has run out of resources.";
    case 1455: return "The system has run out of swap space.";
    case 1500: return "The event log is damaged.";
    case 1502: return "The event log has no room left.";
    case 1630: return "That type of data cannot be used.";
    case 1756: return "That is not a valid choice of version.";
    case 1812: return "The file has no resources.";
    case 1815: return "The file has no resources in that language.";
    case 2013: return "A tag that is needed is missing.";
    default: return {};
  }
  // clang-format on
}

}  // namespace hunch::runtime
