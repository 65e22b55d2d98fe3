// What differs between output plugins.
#pragma once

#include <string>
#include <vector>

#include "model/change.h"
#include "source/postgres/captured.h"
#include "source/postgres/reconnecting.h"
#include "source/postgres/replication_stream.h"

namespace pgsluice {

class Protocol {
 public:
  virtual ~Protocol() = default;

  virtual std::string plugin() const = 0;
  virtual const TableFilter& filter() const = 0;
  // Runs before the slot is created and before it is started. Throws if the plugin cannot serve.
  virtual void prepare(bool slot_exists) = 0;
  virtual Options start_options() const = 0;
  // As Source::read.
  virtual const Batch* read(ReplicationStream& stream, Milliseconds wait) = 0;

  // Whether a table is in the stream from the moment that it is created.
  virtual bool streams_new_tables() const = 0;
  // Makes the stream carry these tables from now on, and removes those that it cannot.
  virtual void carry(std::vector<CapturedTable>& tables) = 0;
};

}  // namespace pgsluice
