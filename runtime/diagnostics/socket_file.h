#pragma once

#include <string_view>

#include "runtime/cache_folder/descriptor.h"

// Unix sockets. None of their descriptors ever blocks.
namespace hunch::runtime {

// A socket that listens at a path, which only its owner can open. The file goes with this object, or with the process.
class SocketFile {
 public:
  SocketFile() = default;
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile() { close(); }

  // It replaces only a socket at which nobody listens. Returns whether it could. Neither allocates.
  bool listen_at(std::string_view path);
  bool listen_for_tools(std::string_view temporary_folder);  // Where .NET's tools look for this process.

  int number() const { return socket_.number(); }  // Negative unless it is listening.
  Descriptor accept() const;
  void close();

 private:
  Descriptor socket_;
  struct SocketPath* path_ = nullptr;
};

// For the end of the process: no SocketFile listens afterwards. Safe in a signal handler.
void remove_socket_files();

// Has SIGINT and SIGTERM call that before they end the process, unless they have handlers already.
void remove_socket_files_at_stop_signal();

Descriptor connect_to(std::string_view path);

}  // namespace hunch::runtime
