// The settings as plain data. Each section's names, defaults and help are beside it in sections/.
#pragma once

#include "config/sections/capture.h"
#include "config/sections/event.h"
#include "config/sections/operations.h"
#include "config/sections/output.h"
#include "config/sections/script.h"
#include "config/sections/server.h"

namespace pgsluice {

struct Config {
  bool syncstatus = false;
  Milliseconds shutdown_timeout{};
  DbConfig db;
  SlotConfig slot;
  TablesConfig tables;
  SnapshotConfig snapshot;
  KafkaConfig kafka;
  RedisConfig redis;
  ScriptConfig script;
  OutputConfig output;
  RegistryConfig registry;
  ColumnsConfig columns;
  EventsConfig events;
  HeartbeatConfig heartbeat;
  OutboxConfig outbox;
  DeadLetterConfig dead_letter;
  HttpConfig http;
  LogConfig log;
};

}  // namespace pgsluice
