// How `pgsluice status` asks a shipper on the same machine, whether or not that serves HTTP.
//
// The socket is in Linux's abstract namespace, so it needs no folder and never goes stale. It
// reads nothing, and answers only root and the shipper's own user.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

namespace pgsluice {

// The same for each process that is given this file and slot.
std::string status_socket_name(const std::string& config_file, const std::string& slot);

// Until the result is destroyed. If another process has the name, it waits for its turn.
std::jthread serve_status(std::string name, std::function<std::string()> answer);

// Empty if nobody answers.
std::optional<std::string> ask_for_status(const std::string& name);

}  // namespace pgsluice
