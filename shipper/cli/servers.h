// The real servers behind the pipeline's seams.
#pragma once

#include "pipeline/session.h"
#include "sink/kafka.h"
#include "source/server_source.h"

namespace pgsluice {

class Servers final : public Connector {
 public:
  // Checks the options that go to libraries, without connecting.
  explicit Servers(const Config& config);

  std::unique_ptr<Source> source() override;
  std::unique_ptr<Cluster> cluster() override;
  std::unique_ptr<Store> store() override;
  std::unique_ptr<Sink> sink(const SourceId& source) override;
  std::unique_ptr<Encoder> encoder(const Server& server, const Query& query) override;

  Environment environment() { return {config_, *this, clock_, counters_, board_}; }

 private:
  const Config& config_;
  SourceLessons source_lessons_;
  ProducerLessons producer_lessons_;
  SystemClock clock_;
  Counters counters_;
  StatusBoard board_;
};

}  // namespace pgsluice
