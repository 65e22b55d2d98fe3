// The real pipeline from the script to the sink, with no server on either side.
#pragma once

#include <memory>

#include "pipeline/courier.h"
#include "sink/preview.h"

namespace pgsluice {

class DryRun final : private Connector {
 public:
  // Every topic has `partitions` partitions. `script` may be null. The arguments must outlive it.
  DryRun(const Config& config, Script* script, int32_t partitions, ShowRecord show);

  // Shows the change's records, or throws as the stream would.
  void deliver(const Change& change);

 private:
  std::unique_ptr<Source> source() override;
  std::unique_ptr<Cluster> cluster() override { return open_preview_cluster(partitions_); }
  std::unique_ptr<Store> store() override { return nullptr; }
  std::unique_ptr<Sink> sink(const SourceId& /*source*/) override {
    return open_preview_sink(show_);
  }
  std::unique_ptr<Encoder> encoder(const Server& server, const Query& query) override;

  const Config& config_;
  int32_t partitions_;
  ShowRecord show_;
  SystemClock clock_;
  Counters counters_;
  StatusBoard board_;
  Session session_;
  std::unique_ptr<Checkpointer> checkpointer_;
  std::unique_ptr<Courier> courier_;
};

}  // namespace pgsluice
